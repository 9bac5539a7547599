import { randomFrom } from "../exactness/random.ts";
import { showLatency } from "./measure.ts";

const VERDICTS = 1000;
const SEARCHES =
  "手机,笔记本电脑,澄屿蓝牙耳机,Norvale laptop,pro12,咖啡 礼盒装,ｔｖ,绿茶 green,没有这个".split(",");

/** Times verdicts and searches on a warehouse that the simulated shop has filled, as of the day of its last order. */
export async function measureLookups(server) {
  const [latest] = await server.rows("orders", [], ["time"], {
    ungrouped: true,
    order: { "orders.time": "desc" },
    limit: 1,
  });
  const day = latest[0].slice(0, 10);
  const buyers = await server.rows("orders", [], ["user_id"], { limit: 100_000 });
  const { pick } = randomFrom(1);

  const verdict = (user = pick(buyers)[0]) => server.get(`/v1/risk/users/${user}?date=${day}`);
  await showLatency("The first 20 verdicts", () => verdict(), 20);
  await showLatency("A verdict", () => verdict(), VERDICTS);
  for (const { user_id } of await server.bi(`risk/blacklist?date=${day}&limit=20`))
    if (!(await verdict(user_id)).blacklisted) throw new Error(`The verdict on ${user_id} is wrong`);

  const words = (run) => SEARCHES[run % SEARCHES.length];
  const runs = 4 * SEARCHES.length;
  const filters = (run) => [{ member: "order_lines.sku_name", operator: "match", values: [words(run)] }];
  const amount = (run) => server.rows("order_lines", ["count", "amount"], [], { filters: filters(run) });
  await showLatency("A search of all days", amount, runs);
  const found = await Promise.all(SEARCHES.map((_, run) => amount(run)));
  if (found.every(([[count]]) => count === 0)) throw new Error("No search finds anything");
  for (const path of ["statsByItem", "detailByItem"]) {
    const ask = (run) => server.get(`/${path}?date=${day}&t=age&itemName=${encodeURIComponent(words(run))}`);
    await showLatency(`\`/${path}\``, ask, runs);
  }
}
