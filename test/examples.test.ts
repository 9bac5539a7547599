import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { embedFreshet } from "freshet";
import { checked } from "./support/openapi.ts";
import { ROOT, runFreshet, startProcess } from "./support/process.ts";
import { apiOver, scratchFolder } from "./support/warehouse.ts";

const SAMPLE = readdirSync(join(ROOT, "examples/northwind")).map((file) => `examples/northwind/${file}`);

test("the Northwind model is short", () => {
  expect(readFileSync(join(ROOT, "examples/northwind.ts"), "utf8").split("\n").length).toBeLessThan(120);
});

test("a program mounts Northwind under a prefix, where the command and a token reach it and nothing else does", async () => {
  using folder = scratchFolder();
  const settings = { FRESHET_DATA_DIR: folder.path };
  await using program = await startProcess(
    { ...settings, FRESHET_ADMIN_TOKEN: "s3cret", PORT: "0" },
    { runtime: [process.execPath], args: ["examples/mount.ts"], isHost: true },
  );
  expect(await runFreshet(["import", ...SAMPLE], settings).exited).toMatchObject({ code: 0, stderr: "" });

  const headers = { Authorization: "Bearer s3cret" };
  const request = (path, init) => fetch(`${program.url}/warehouse${path}`, { ...init, headers });
  const api = apiOver(await checked(request, "s3cret"));
  expect(await api.rows("sales", ["gross", "net"], ["category"])).toEqual([
    ["Biscuits", 208, 208],
    ["Preserves", 161.25, 151.4625],
    ["Teas", 290, 280.4],
  ]);
  expect(await api.rows("sales", ["gross", "orders"], ["time.year"])).toEqual([
    ["2023-01-01T00:00:00+00:00", 296, 2],
    ["2024-01-01T00:00:00+00:00", 363.25, 3],
  ]);
  expect(await program.get("/orders-so-far")).toEqual({ orders: 5 });
  expect((await program.request("/warehouse/v1/meta")).status).toBe(401);
  expect((await program.request("/v1/meta", { headers })).status).toBe(404);
  const bare = await program.request("/warehouse?lang=zh", { redirect: "manual" });
  expect(bare.headers.get("Location")).toBe("/warehouse/?lang=zh");
  expect(await program.stop()).toMatchObject({ code: 0, stderr: "" });
});

test("embedding is refused without the admin token", async () => {
  const settings = { FRESHET_ADMIN_TOKEN: "" };
  await expect(embedFreshet({ prefix: "/warehouse", settings })).rejects.toThrow("Set FRESHET_ADMIN_TOKEN");
});
