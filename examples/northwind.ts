// Sales of the Northwind sample database, from its tables as CSV. northwind/ has a few invented rows in that shape.
//   export FRESHET_MODEL=examples/northwind.ts FRESHET_DATA_DIR=/tmp/northwind
//   freshet import examples/northwind/*.csv
//   freshet query '{"measures": ["sales.gross"], "dimensions": ["sales.category"]}'
import {
  changeSource,
  code,
  countDistinct,
  cube,
  decimal,
  id,
  integer,
  label,
  model,
  money,
  sum,
  table,
  time,
} from "freshet/model";

// A file's `orderID` is read as `order_id`.
const db = changeSource("northwind", {
  secrets: ["contact_name", "address", "phone", "fax", "ship_name", "ship_address"],
});

const categories = table("dim_catalog_category", {
  grain: "one row per category",
  from: db.table("categories", {
    key: "category_id",
    columns: { category_id: code(), category_name: label() },
  }),
});

const products = table("dim_catalog_product", {
  grain: "one row per product",
  from: db.table("products", {
    key: "product_id",
    columns: { product_id: code(), product_name: label(), category_id: code() },
  }),
});

const customers = table("dim_sales_customer", {
  grain: "one row per customer",
  from: db.table("customers", {
    key: "customer_id",
    columns: { customer_id: code(), company_name: label() },
  }),
});

const orders = db.table("orders", {
  key: "order_id",
  eventTime: "order_date",
  columns: { order_id: id(), customer_id: code(), order_date: time(), ship_country: label() },
});

const details = db.table("order_details", {
  key: ["order_id", "product_id"],
  columns: {
    order_id: id(),
    product_id: code(),
    unit_price: money().required(),
    quantity: integer().required(),
    discount: decimal(2).required(),
  },
});

const lines = table("dws_sales_order_line", {
  grain: "one row per product in an order",
  time: "order_date",
  from: details
    .derive({
      gross: money().from((line) => line.unit_price * line.quantity),
      // Cents times hundredths make four places, so nothing is rounded.
      net: decimal(4).from((line) => line.unit_price * line.quantity * (100 - line.discount)),
    })
    .join(orders, {
      on: "order_id",
      take: { order_date: "order_date", customer_id: "customer_id", country: "ship_country" },
    })
    .lookup(customers, { on: "customer_id", take: { customer: "company_name" } })
    .lookup(products, { on: "product_id", take: { product: "product_name", category_id: "category_id" } })
    .lookup(categories, { on: "category_id", take: { category: "category_name" } }),
});

const sales = cube("sales", lines, {
  dimensions: ["category", "product", "country", "customer", "order_id"],
  measures: {
    gross: sum("gross"),
    net: sum("net"),
    quantity: sum("quantity"),
    orders: countDistinct("order_id"),
    customers: countDistinct("customer_id"),
  },
});

export default model({ cubes: [sales] });
