// A model on disk that tests edit, and records for it.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/process.ts";
import { insert, SECOND, update } from "../support/records.ts";

export const KIT = JSON.stringify(join(ROOT, "modules", "model", "mod.ts"));

/** Each edition has a folder of its own, since a process imports a file only once. Gives the model's path. */
export function writeModel(folder, files) {
  const home = join(folder, `model-${Bun.hash(JSON.stringify(files))}`);
  mkdirSync(home, { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(home, name), text);
  return join(home, "model.ts");
}

export function bank(folder, { large = 500, withFee = false } = {}) {
  return writeModel(folder, {
    "limits.ts": `const LARGE = ${large};\nexport const isLarge = (amount: number) => amount >= LARGE;`,
    "model.ts": `
      import { changeSource, countIf, cube, flag, id, integer, label, model, sum, table, time } from ${KIT};
      import { isLarge } from "./limits.ts";
      import { existsSync, rmSync } from "node:fs";
      const db = changeSource("db");
      /** Kills the process at a payment that has a file, once. */
      function spring(id) {
        const trap = ${JSON.stringify(folder)} + "/trap-" + id;
        if (!id?.endsWith("000") || !existsSync(trap)) return;
        rmSync(trap);
        process.kill(process.pid, "SIGKILL");
      }
      const branches = table("dim_branch", {
        grain: "one row per branch",
        from: db.table("branches", { key: "id", columns: { id: id(), city: label() } }),
      });
      const payments = table("dwd_payment", {
        grain: "one row per payment",
        time: "at",
        from: db
          .table("payments", {
            key: "id",
            columns: { id: id(), branch: id(), at: time(), amount: integer(), ${withFee ? "fee: integer()" : ""} },
          })
          .derive({ large: flag().from((payment) => spring(payment.id) ?? isLarge(payment.amount)) })
          .lookup(branches, { on: "branch", take: { city: "city" } }),
      });
      const measures = { amount: sum("amount"), large: countIf("large"), ${withFee ? 'fee: sum("fee")' : ""} };
      export default model({ cubes: [cube("payments", payments, { dimensions: ["id", "city"], measures })] });`,
  });
}

export const CHANGED = { large: 900, withFee: true };

export const row = (id) => ({
  id,
  branch: id % 3,
  at: "2026-03-02 10:00:00",
  amount: id % 1000,
  fee: id % 7,
});
export const payment = (id) => insert("payments", row(id));
export const payments = (from, count) => Array.from({ length: count }, (_, at) => payment(from + at));
export const correction = (id) =>
  update("payments", { ...row(id), amount: 999 }, { amount: row(id).amount }, { ts: SECOND + 1 });
export const BRANCHES = ["Oslo", "Lima", "Pune"].map((city, id) => insert("branches", { id, city }));

/** Count, amount and large ones, by city. */
export const totals = (api, more = []) =>
  api.rows("payments", ["count", "amount", "large", ...more], ["city"]);

/** The whole reply to a query of these measures. */
export async function ask(api, ...measures) {
  const query = { measures: measures.map((name) => `payments.${name}`) };
  const response = await api.post("/v1/query", JSON.stringify(query));
  const { data: [first] = [], ...rest } = await response.json();
  return { status: response.status, values: Object.values(first ?? {}), ...rest };
}

export async function until(test) {
  for (;;) {
    const found = await test();
    if (found) return found;
    await Bun.sleep(10);
  }
}

/** Asks for a rebuild, and gives its status once it has ended. */
export async function rebuild(api, mode = "whole") {
  const response = await api.post(`/v1/rebuild?mode=${mode}`);
  if (!response.ok) return (await response.json()).error;
  return until(() => api.get("/v1/rebuild").then((status) => status.state !== "running" && status));
}
