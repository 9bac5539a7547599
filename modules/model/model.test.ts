import { describe, expect, test } from "bun:test";
import {
  changeSource,
  countDistinct,
  countIf,
  cube,
  eventSource,
  id,
  integer,
  ModelError,
  max,
  model,
  originsOf,
  report,
  sum,
  table,
  text,
  time,
} from "./mod.ts";

const db = changeSource("db");
const source = (name, columns, key = "id") => db.table(name, { key, columns: { id: id(), ...columns } });
const stored = (name, from, time) => table(name, { grain: "a row", from, time });

const loans = source("loans", { book_id: id(), days: integer(), note: text(), at: time() });
const books = source("books", { title: text(), author_id: id() });
const authors = stored("authors", source("authors", { name: text() }).history());
const visits = eventSource("door", { columns: { book_id: id() } }).records();
const loanTable = stored("loans", loans, "at");
const withAuthor = (from) => from.lookup(authors, { on: "author_id", take: { author: "name" } });

const lookUp = (dimension, options) => loans.lookup(dimension, { on: "book_id", take: {}, ...options });
const join = (options, other = books) => loans.join(other, { on: "book_id", take: {}, ...options });
const loanCube = (options) => cube("loans", loanTable, { dimensions: [], ...options });
const modelOf = (...streams) => model({ tables: streams.map((from, at) => stored(`t${at}`, from)) });

describe("a ModelError says", () => {
  const mistakes = {
    'name a source "My db": use lower-case letters, digits and underscores': () => changeSource("My db"),
    'name a source "1st"': () => eventSource("1st", { columns: {} }),
    'name a table "a-b"': () => stored("a-b", loans),
    'name a column "bookId"': () => source("t", { bookId: id() }),
    'name a column "a b"': () => loans.derive({ "a b": "note" }),
    'name a cube ""': () => cube("", loanTable, { dimensions: [] }),
    "roll up loans: name a measure": () => loanCube({ rollups: [{}] }),
    "roll up loans: the grain is hour or day, not week": () => loanCube({ rollups: [{ grain: "week" }] }),
    "roll up loans: leave its time out of by": () => loanCube({ rollups: [{ by: ["time"] }] }),
    "roll up loans: its table needs a time": () => cube("loans", authors, { dimensions: [], rollups: [{}] }),
    'use the column "note" in a rollup of loans': () => loanCube({ rollups: [{ by: ["note"] }] }),
    'name a measure "Days"': () => loanCube({ measures: { Days: sum("days") } }),

    'use the column "x" in the source table t: the columns there are id': () => source("t", {}, "x"),
    'use the column "y" in the source table t': () =>
      db.table("t", { key: "id", eventTime: "y", columns: { id: id() } }),
    'use the column "toString" in a select': () => loans.derive({ x: "toString" }),
    'use the column "x" in a dedup': () => loans.dedup({ by: "x", orderBy: "at" }),
    'use the column "y" in a dedup': () => loans.dedup({ by: "id", orderBy: ["at", "y"] }),
    'use the column "x" in a join': () => join({ on: "x" }),
    'use the column "y" in a join': () => join({ take: { y: "y" } }),
    'use the column "x" in the lookup of authors': () => lookUp(authors, { on: "x" }),
    'use the column "y" in the lookup of authors': () => lookUp(authors, { matching: "y" }),
    'use the column "z" in the lookup of authors': () => lookUp(authors, { take: { z: "z" } }),
    'use the column "x" in the time of t': () => stored("t", loans, "x"),
    'use the column "x" in the cube loans': () => loanCube({ dimensions: ["x"] }),
    'use the column "y" in the cube loans': () => loanCube({ where: { y: 1 } }),
    'use the column "x" in the measure loans.total': () => loanCube({ measures: { total: sum("x") } }),

    'keep the history of t: rename its column "version"': () => source("t", { version: integer() }).history(),
    'leave out or compute "id" in a select': () => loans.select({ note: "note" }),
    'leave out or compute "id" in a select: it is the key': () => loans.derive({ id: id().from(() => "1") }),
    "join (days) to (id): their number or types differ": () => join({ on: "days" }),
    "join (book_id,id) to (id)": () => join({ on: ["book_id", "id"] }),
    'take "id" in a join: it is the key': () => join({ take: { id: "title" } }),
    "look up visits: a dimension needs a key": () => lookUp(stored("visits", visits)),
    "look up pairs: a dimension needs a key of one column": () =>
      lookUp(stored("pairs", source("t", { n: id() }, ["id", "n"]))),
    'take "note" in the lookup of authors: the row already has': () =>
      lookUp(authors, { take: { note: "name" } }),
    "build on t: lookups come last": () => stored("t", withAuthor(books)).rows(),
    "build on u: lookups come last": () => lookUp(stored("u", withAuthor(books))),
    'place t in time by "days": it is not a time column': () => stored("t", loans, "days"),

    "make loans.days a measure and a dimension": () =>
      loanCube({ dimensions: ["days"], measures: { days: sum("days") } }),
    "compute loans.m: sum takes integer or decimal, not text": () =>
      loanCube({ measures: { m: sum("note") } }),
    "compute loans.m: countIf takes flag, not integer": () => loanCube({ measures: { m: countIf("days") } }),
    "compute loans.m: max takes integer or decimal or time or date, not id": () =>
      loanCube({ measures: { m: max("id") } }),

    "have two tables named loans": () => model({ tables: [stored("loans", books)], cubes: [loanCube()] }),
    "have two tables named authors": () => model({ tables: [stored("authors", withAuthor(books))] }),
    "have two cubes named loans": () => model({ cubes: [loanCube(), loanCube()] }),
    "have two reports named top": () => model({ reports: [report("top", {}), report("top", {})] }),
    "have two sources named db": () => modelOf(loans, eventSource("db", { columns: {} }).records()),
    "have two source tables named db/loans": () => modelOf(loans, source("loans", {})),
  };

  test.each(Object.entries(mistakes))("Cannot %s", (message, declare) => {
    expect(declare).toThrow(ModelError);
    expect(declare).toThrow(`Cannot ${message}`);
  });
});

test("a model holds each step once, after its inputs, and stores the tables of its cubes", () => {
  const joined = stored("joined", withAuthor(join({ take: { author_id: "author_id" } })));
  const { nodes, tables, sources, sourceTables } = model({ tables: [joined, joined], cubes: [loanCube()] });
  expect(nodes.map((node) => node.name ?? node.table?.name ?? node.kind).join(" ")).toBe(
    "loans books join joined authors authors loans",
  );
  expect([tables, sources, sourceTables].map((items) => items.map(({ name }) => name).join())).toEqual([
    "joined,loans",
    "db",
    "loans,books,authors",
  ]);
});

test("a cube whose own count is a distinct one gets only the rollup by day", () => {
  const count = countDistinct("book_id");
  expect(loanCube({ measures: { count } }).rollups).toMatchObject([{ totals: [count], grain: "day" }]);
});

describe("lineage", () => {
  const origins = (from, ...columns) => originsOf(stored("t", from), columns).sort();
  const take = { title: "title", author_id: "author_id" };
  const titled = visits.leftJoin(books, { on: "book_id", take });

  test("any row of an inner join needs both sides", () => {
    expect(origins(join())).toEqual(["db/books", "db/loans"]);
  });

  test("the other side of a left join or a gather is needed only for its columns", () => {
    expect([origins(titled, "book_id"), origins(titled, "title")]).toEqual([["door"], ["db/books", "door"]]);
    const counted = books.gather(visits, { by: "book_id", take: { n: integer().from((all) => all.length) } });
    expect([origins(counted, "title"), origins(counted, "n")]).toEqual([["db/books"], ["db/books", "door"]]);
  });

  test("a column is followed through tables, filters, dedups and renaming", () => {
    const from = stored("titled", titled).rows().filter(Boolean).dedup({ by: "book_id", orderBy: "title" });
    expect(origins(from.select({ key: "book_id", name: "title" }), "name")).toEqual(["db/books", "door"]);
  });

  test("a looked-up column needs its dimension, and whatever led to it", () => {
    expect(origins(withAuthor(titled), "book_id")).toEqual(["door"]);
    expect(origins(withAuthor(titled), "author")).toEqual(["db/authors", "db/books", "door"]);
  });
});
