import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "./support/process.ts";

/** What each module may import. Each names only modules above it, so there are no cycles. */
const MAY_IMPORT = {
  model: [],
  commerce: ["model"],
  calendar: ["model"],
  rows: ["model"],
  links: [],
  control: [],
  state: ["model", "rows", "links"],
  ingestion: ["model", "rows", "links"],
  layering: ["model", "calendar", "rows", "ingestion"],
  dedup: ["model", "rows", "state", "ingestion", "layering"],
  joins: ["model", "rows", "state", "layering"],
  query: ["model", "calendar", "rows"],
  catalog: ["model", "calendar", "query"],
  olap: ["model", "calendar", "rows", "links", "ingestion", "query"],
  retention: "model calendar rows state layering dedup joins query olap".split(" "),
  shuffle: ["model", "rows", "state", "ingestion"],
  runtime:
    "model calendar rows links state ingestion layering dedup joins query olap retention shuffle".split(" "),
  quality: ["model", "calendar", "rows", "query", "runtime"],
  risk: ["model", "rows", "control", "query", "runtime"],
  group: "model links state ingestion layering query olap retention shuffle runtime risk".split(" "),
  rebuild: "model rows links ingestion query olap runtime".split(" "),
  files: ["model", "control", "ingestion", "query"],
  mysql: ["model", "calendar", "rows", "links", "control", "ingestion", "layering", "dedup", "query"],
  routing: "model calendar rows links control state ingestion layering query olap runtime".split(" "),
  drafting: ["model", "calendar", "rows", "ingestion", "files", "mysql", "routing"],
};

const sources = [...new Bun.Glob("{api,modules}/**/*.ts").scanSync(ROOT)]
  .filter((path) => !/\.(test|contract|e2e)\.ts$/.test(path))
  .map((path) => ({ path, text: readFileSync(join(ROOT, path), "utf8") }));

function violations({ path, text }) {
  const [top, own] = path.split("/");
  const imported = [...text.matchAll(/(?:from|import) ?\(?"(\.[^"]+)"/g)].map(([, target]) =>
    join(dirname(path), target),
  );
  return imported
    .filter((target) => {
      const [targetTop, module, ...rest] = target.split("/");
      if (targetTop !== "modules") return top !== "api" || targetTop === "test";
      if (top === "modules" && module === own) return false;
      return rest.join("/") !== "mod.ts" || (top === "modules" && !MAY_IMPORT[own]?.includes(module));
    })
    .map((target) => `${path} imports ${target}`);
}

test("modules meet only at mod.ts, and only in the allowed directions", () => {
  expect(sources.length).toBeGreaterThan(100);
  expect(sources.flatMap(violations)).toEqual([]);
});

test("the check catches a reach into a module, against the grain, and into the API", () => {
  const text = ['"../model/table.ts"', '"../runtime/mod.ts"', '"../../api/server.ts"']
    .map((target) => `import x from ${target};`)
    .join("\n");
  expect(violations({ path: "modules/commerce/model.ts", text })).toHaveLength(3);
});

test("one file names the runtime", () => {
  const naming = sources.filter(({ text }) => /\b(Bun|Deno)\.\w|"bun(:\w+)?"/.test(text));
  expect(naming.map(({ path }) => path)).toEqual(["api/host.ts"]);
});
