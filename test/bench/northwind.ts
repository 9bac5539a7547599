import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { randomFrom } from "../exactness/random.ts";
import { DAY_MS, START_MS, wallClock } from "./input.ts";
import { perSecond, show, showLatency } from "./measure.ts";

const COUNTRIES = ["Ireland", "Finland", "Brazil", "Canada", "Japan", "Kenya", "Spain"];
const CATEGORIES = 8;
const LINES_PER_ORDER = 3;

/** Imports CSV files into the model of examples/northwind.ts, in the order that a shell would list them, and asks it. */
export async function measureNorthwind(bench, shape) {
  using folder = bench.scratch();
  const { tables, grossCents } = inventTables(shape);
  const pathOf = (table) => join(folder.path, `${table}.csv`);
  for (const [table, rows] of Object.entries(tables)) writeFileSync(pathOf(table), rows.join("\n"));
  const settings = { FRESHET_MODEL: "examples/northwind.ts", FRESHET_DATA_DIR: join(folder.path, "data") };
  const elapsedMs = await bench.command(settings, "import", ...Object.keys(tables).sort().map(pathOf));
  const count = Object.values(tables).reduce((sum, rows) => sum + rows.length - 1, 0);

  await using server = await bench.start(settings);
  const filters = ["category", "customer"].map((name) => ({ member: `sales.${name}`, operator: "set" }));
  assert.deepEqual(await server.rows("sales", ["gross"], [], { filters }), [[grossCents / 100]]);
  show("Northwind: import", perSecond(count, elapsedMs, "rows"));
  const ask = (name, ...query) => showLatency(`Northwind: ${name}`, () => server.rows("sales", ...query), 20);
  await ask("net by category and month", ["net"], ["category", "time.month"]);
  await ask("orders and customers by country", ["orders", "customers"], ["country"]);
}

function inventTables({ records, users, skus, seed }) {
  const { between, pick } = randomFrom(seed);
  const table = (header, count, rowOf) => [
    header,
    ...Array.from({ length: count }, (_, at) => rowOf(at + 1)),
  ];
  const orders = Math.ceil(records / (1 + LINES_PER_ORDER));
  const products = Math.max(skus, LINES_PER_ORDER);
  const dateOf = (id) => wallClock(START_MS + DAY_MS * Math.floor((700 * id) / orders - 700));
  let grossCents = 0;
  const lineOf = (id) => {
    const [cents, quantity] = [between(250, 26_000), between(1, 60)];
    grossCents += cents * quantity;
    const price = (cents / 100).toFixed(2);
    return `${Math.ceil(id / LINES_PER_ORDER)},${1 + (id % products)},${price},${quantity},${pick([0, 0, 0.05, 0.2])}`;
  };
  const tables = {
    categories: table("categoryID,categoryName", CATEGORIES, (id) => `${id},Shelf ${id}`),
    products: table(
      "productID,productName,categoryID",
      products,
      (id) => `${id},Blend ${id},${between(1, CATEGORIES)}`,
    ),
    customers: table("customerID,companyName,phone", users, (id) => `C${id},"Pantry ${id}, Ltd",555-${id}`),
    orders: table(
      "orderID,customerID,orderDate,shipCountry",
      orders,
      (id) => `${id},C${between(1, users)},${dateOf(id)},${pick(COUNTRIES)}`,
    ),
    order_details: table("orderID,productID,unitPrice,quantity,discount", LINES_PER_ORDER * orders, lineOf),
  };
  return { tables, grossCents };
}
