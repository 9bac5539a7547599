import { describe, expect, test } from "bun:test";
import { readSettings } from "../../../api/settings/settings.ts";
import { controlContract } from "../../../modules/control/control.contract.ts";
import { Links, Unavailable } from "../../../modules/links/mod.ts";
import { loadMysqlControl } from "../../../modules/mysql/mod.ts";
import { eventually, openDatabase } from "../mysql/support.ts";
import { relayTo } from "../support/relay.ts";
import { mysqlFlavors, service } from "../support/services.ts";

const { MysqlControl } = await loadMysqlControl();
const signature = { atMs: 5, by: "ann", reason: null };

async function freshIn(flavor) {
  const opened = new AsyncDisposableStack();
  const database = opened.use(await openDatabase((await service(flavor)).url, "DO 0"));
  return Object.assign(opened, {
    database,
    async open({ url = database.url, namespace = "shop", links = new Links() } = {}) {
      const address = readSettings({ FRESHET_CONTROL_URL: url }).controlUrl;
      return opened.adopt(await MysqlControl.open({ address, namespace, links }), (control) =>
        control.close(),
      );
    },
    jamAudit: () =>
      database.sql(
        "CREATE TRIGGER jam BEFORE INSERT ON freshet_control_audit FOR EACH ROW SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'no room'",
      ),
  });
}

describe.concurrent.each(mysqlFlavors())("%s", (flavor) => {
  controlContract(() => freshIn(flavor));

  test("processes that start at once share one namespace and no other, and lose no change", async () => {
    await using place = await freshIn(flavor);
    const [other, ...all] = await Promise.all(
      ["other", "shop", "shop", "shop", "shop"].map((namespace) => place.open({ namespace })),
    );
    const shelves = all.map((control) => control.shelf("counts"));
    const firsts = await Promise.all(shelves.map((shelf, at) => shelf.putIfAbsent("first", at)));
    expect([new Set(firsts).size, new Set(all.map(({ id }) => id)).size]).toEqual([1, 1]);
    const add = (shelf) => shelf.update("n", (count) => count + 1, signature);
    await Promise.all(shelves.flatMap((shelf) => [add(shelf), add(shelf), add(shelf)]));
    expect(await Promise.all(shelves.map((shelf) => shelf.get("n")))).toEqual([12, 12, 12, 12]);
    const search = { kinds: ["counts"], limit: 3 };
    expect((await all[0].audit(search)).map(({ value }) => value)).toEqual([12, 11, 10]);
    expect([(await other.shelf("counts").all()).size, await other.audit(search)]).toEqual([0, []]);

    const { promise: heard, resolve } = Promise.withResolvers();
    shelves[1].watch(resolve);
    await shelves[0].remove("n");
    await heard;
  });

  test("a start names the setting, and what is missing", async () => {
    await using place = await freshIn(flavor);
    const { name, url, sql } = place.database;
    await expect(place.open({ url: `${url}_x` })).rejects.toThrow(
      new RegExp(`FRESHET_CONTROL_URL.*CREATE DATABASE \`${name}_x\``),
    );
    await sql(`CREATE USER ${name} IDENTIFIED BY 'right'`);
    place.defer(() => sql(`DROP USER ${name}`));
    const as = (password) => ({ url: Object.assign(new URL(url), { username: name, password }).href });
    await expect(place.open(as("wrong"))).rejects.toThrow(/FRESHET_CONTROL_URL.*Access denied/);
    const advice = `GRANT CREATE, SELECT, INSERT, UPDATE ON \`${name}\`.* TO '${name}'@'%'`;
    await expect(place.open(as("right"))).rejects.toThrow(advice);
    await place.open();
    for (const grant of ["SELECT", "UPDATE"]) {
      await sql(`GRANT ${grant} ON ${name}.* TO ${name}`);
      await expect(place.open(as("right"))).rejects.toThrow(advice);
    }
    await sql(`GRANT INSERT ON ${name}.* TO ${name}`);
    expect(await (await place.open(as("right"))).shelf("a").update("a", () => 1, signature)).toBe(1);
    await sql("UPDATE freshet_control_namespaces SET format = 2");
    await expect(place.open()).rejects.toThrow("has format 2, and this Freshet reads 1");
  });

  test("a process that falls silent within a change holds nobody up for long, and goes on from what it knew", async () => {
    await using place = await freshIn(flavor);
    using relay = await relayTo(place.database.url);
    const links = new Links();
    const [stalled, other] = [
      await place.open({ url: `${relay.url}?ssl-mode=disabled`, links }),
      await place.open(),
    ];
    await stalled.shelf("rules").put("a", 1);
    relay.silenceAt(/commit/);
    const lost = stalled
      .shelf("rules")
      .put("a", 2)
      .catch((error) => error);
    await eventually(relay.isSilent);
    expect(await other.shelf("rules").update("a", (value) => value + 10)).toBe(11);
    expect(await stalled.shelf("rules", { outlastsOutage: true }).get("a")).toBe(1);
    expect(await stalled.shelf("rules", { outlastsOutage: true }).putIfAbsent("a", 3)).toBe(1);
    expect((await links.health())[0].outage.message).toMatch(/FRESHET_CONTROL_URL.*No answer/);
    relay.cut();
    expect(await lost).toBeInstanceOf(Unavailable);
    await expect(stalled.shelf("rules").get("a")).rejects.toThrow(Unavailable);
    relay.mend();
    expect(
      await eventually(() =>
        stalled
          .shelf("rules")
          .get("a")
          .catch(() => null),
      ),
    ).toBe(11);
  });

  test("a database that is set back is followed, and one that is emptied is not taken for empty", async () => {
    await using place = await freshIn(flavor);
    const shelf = (await place.open()).shelf("tokens", { outlastsOutage: true });
    for (const name of ["kept", "lost"]) await shelf.put(name, 1);
    await place.database.sql(
      "DELETE FROM freshet_control_entries WHERE version > 1; UPDATE freshet_control_namespaces SET version = 1",
    );
    expect([...(await shelf.all()).keys()]).toEqual(["kept"]);
    await place.database.sql("DELETE FROM freshet_control_namespaces; DELETE FROM freshet_control_entries");
    await expect(shelf.put("new", 1)).rejects.toThrow("The namespace shop is no longer there");
    expect([...(await shelf.all()).keys()]).toEqual(["kept"]);
  });
});
