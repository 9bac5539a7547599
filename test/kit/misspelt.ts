// `make lint` compiles this file, and fails unless each of these is a type error. mistakes.test.ts runs them.
import { orderInfo } from "../../modules/commerce/mod.ts";
import {
  bridge,
  changeSource,
  cube,
  type Enriched,
  id,
  integer,
  label,
  model,
  type Row,
  ratio,
  replace,
  runningTotal,
  sum,
  table,
  time,
} from "../../modules/model/mod.ts";

const db = changeSource("db");
const loans = db.table("loans", {
  key: "id",
  columns: { id: id(), book_id: id(), days: integer(), at: time() },
});
const books = db.table("books", { key: "id", columns: { id: id(), title: label() } });
const shelf = table("books", { grain: "a book", from: books });
const lent = table("loans", { grain: "a loan", time: "at", from: loans });
const stored = <R extends Row>(from: Enriched<R>) =>
  model({ tables: [table("t", { grain: "a row", from })] });

/** Declarations that use the name `dais` or `titel`, by where they use it. */
export const MISSPELT: Record<string, () => unknown> = {
  // @ts-expect-error
  key: () => db.table("t", { key: "dais", columns: { id: id() } }),
  // @ts-expect-error
  select: () => loans.select({ id: "id", days: "dais" }),
  // @ts-expect-error
  dedup: () => loans.dedup({ by: "book_id", orderBy: "dais" }),
  // @ts-expect-error
  join: () => loans.join(books, { on: "book_id", take: { title: "titel" } }),
  // @ts-expect-error
  lookup: () => loans.lookup(shelf, { on: "dais", take: {} }),
  // @ts-expect-error
  withPrevious: () => books.withPrevious({ was: "titel" }),
  // @ts-expect-error
  "aggregate's groups": () => loans.aggregate({ by: "dais" }),
  // @ts-expect-error
  "aggregate's totals": () => loans.aggregate({ by: "book_id", totals: { days: sum("dais") } }),
  // @ts-expect-error
  "table's time": () => table("t", { grain: "a row", time: "dais", from: loans }),
  // @ts-expect-error
  dimension: () => cube("c", lent, { dimensions: ["dais"] }),
  // @ts-expect-error
  hierarchy: () => cube("c", lent, { dimensions: [], hierarchies: { h: ["dais"] } }),
  // @ts-expect-error
  measure: () => cube("c", lent, { dimensions: [], measures: { days: sum("dais") } }),
  ratio: () =>
    // @ts-expect-error
    model({ cubes: [cube("c", lent, { dimensions: [], measures: { r: ratio("dais", "count") } })] }),
  // @ts-expect-error
  runningTotal: () => cube("c", lent, { dimensions: [], measures: { r: runningTotal("dais") } }),
  // @ts-expect-error
  bridge: () => bridge(shelf, { on: "book_id", by: "id", take: "titel" }),
  // @ts-expect-error
  replacement: () => replace(orderInfo, loans, { dais: "days" }),

  // @ts-expect-error
  "filter's function": () => stored(loans.filter((loan) => loan.dais > 7)),
  "function's other branch": () =>
    // @ts-expect-error
    stored(loans.derive({ n: integer().from((loan) => loan.days ?? loan.dais) })),
  // @ts-expect-error
  "function's parameter list": () => stored(loans.derive({ n: integer().from(({ dais }) => dais) })),
  "join's function": () =>
    // @ts-expect-error
    stored(loans.join(books, { on: "book_id", take: { n: integer().from((_, loan) => loan.dais) } })),
  "gather's function": () =>
    // @ts-expect-error
    stored(books.gather(loans, { by: "book_id", take: { n: integer().from((all) => all[0]?.dais) } })),
  "lookup's function": () =>
    // @ts-expect-error
    stored(loans.lookup(shelf, { on: "book_id", take: { t: label().from((book) => book.titel) } })),
};
