// The packed tarball, installed outside the checkout by the tutorial's own commands.
import { afterAll, expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";
import { codeBlocks } from "../support/docs.ts";
import { ROOT, startProcess } from "../support/process.ts";
import { scratchFolder } from "../support/warehouse.ts";
import { launchBrowser, shows } from "./support/browser.ts";

const open = await launchBrowser();
const folder = scratchFolder();
afterAll(folder[Symbol.dispose]);
const shop = join(folder.path, "shop");
const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const tarball = join(folder.path, `freshet-${version}.tgz`);

test("the tarball has declarations, and no tests", async () => {
  await $`${process.execPath} pm pack --destination ${folder.path}`.cwd(ROOT).quiet();
  const files = (await $`tar tzf ${tarball}`.text()).split("\n");
  expect(files).toContain("package/types/modules/model/mod.d.ts");
  expect(files.filter((file) => /\.(test|e2e|contract)\.|^package\/test\//.test(file))).toEqual([]);
});

test("the tutorial's commands print what it shows, and its clicks draw the chart", async () => {
  const script = codeBlocks("docs/tutorial.md", "sh")
    .join("")
    .replace("git+file:///path/to/freshet", tarball)
    .replace("freshet serve", "exec freshet serve");
  await using server = await startProcess({}, { runtime: ["bash"], args: ["-ec", script], cwd: folder.path });
  const printed = codeBlocks("docs/tutorial.md", "text");
  expect(printed).toHaveLength(2);
  for (const text of printed) expect(server.output.stdout.replaceAll("\r", "")).toContain(text);

  await using tab = await open(`${server.url}/`);
  const choose = (menu, label) => tab.page.getByLabel(menu).selectOption({ label });
  await shows(tab.page, "226.80");
  await tab.follow("Explore");
  await choose("Add a measure", "Sum amount");
  await tab.press("Remove Sum quantity");
  await choose("Grain", "Month");
  await choose("Add a dimension", "City");
  await tab.page.getByRole("row", { name: /2024-03 Lyon 75\.00/ }).waitFor();
  await tab.page.locator("canvas").waitFor();
});

test("the demo runs beside that model, and serves the dashboard", async () => {
  await using demo = await startProcess(
    { TMPDIR: folder.path },
    { runtime: [join(shop, "node_modules/.bin/freshet")], args: ["demo", "--days", "0"], cwd: shop },
  );
  await using tab = await open(`${demo.url}/`);
  await shows(tab.page, "Live");
  expect(await demo.bi("overview")).toHaveLength(1);
});

test("a user's program passes the options of tsc --init, and mounts the dashboard under its prefix", async () => {
  const write = (name, text) => writeFileSync(join(shop, name), text);
  write("package.json", '{"type": "module"}');
  write("app.ts", codeBlocks("docs/package.md", "ts")[0].replace("./model.ts", "./model.js"));
  write(
    "others.ts",
    `export { commerce } from "freshet/commerce";
    import { testDriver } from "freshet/testing";
    import model from "./model.js";
    const driver = await testDriver(model);
    // @ts-expect-error: the types are not any
    await driver.insert(1);`,
  );
  const tsc = (...args) =>
    $`${process.execPath} --bun ${join(ROOT, "node_modules/.bin/tsc")} ${args}`.cwd(shop).nothrow().text();
  await tsc("--init");
  expect(await tsc("--noEmit")).toBe("");

  write(
    "main.ts",
    `import app from "./app.js";
    console.log(Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: app.fetch }).url.href);`,
  );
  await using program = await startProcess(
    { FRESHET_ADMIN_TOKEN: "s3cret" },
    { runtime: [process.execPath], args: ["main.ts"], cwd: shop },
  );
  await using tab = await open(`${program.url}/warehouse`);
  await tab.page.locator("input[type=password]").fill("s3cret");
  await tab.page.keyboard.press("Enter");
  await shows(tab.page, "226.80");
});
