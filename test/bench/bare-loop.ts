import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { perSecond, show, timed } from "./measure.ts";

const FILES_MAX = 150;
const FILES_PER_COMMIT = 5;

const texts = (count) => Array.from({ length: count }, (_, at) => `text${at} VARCHAR`).join(", ");

/**
 * A yardstick for the machine: log records read from files, parsed, and copied into DuckDB as pages and
 * displays. It has no HTTP, log, checks, dedup, state, joins or database changes.
 */
export async function measureBareLoop({ files }, folder) {
  const instance = await DuckDBInstance.create(join(folder, "bare.duckdb"));
  const connection = await instance.connect();
  await connection.run(`CREATE TABLE pages (ts BIGINT, during BIGINT, ${texts(12)})`);
  await connection.run(`CREATE TABLE displays (ts BIGINT, place INTEGER, slot INTEGER, ${texts(6)})`);
  const copy = (table, lines) => {
    writeFileSync(join(folder, table), lines.join(""));
    return `COPY ${table} FROM '${join(folder, table)}' (DELIMITER '\t', AUTO_DETECT false, QUOTE '');`;
  };

  const logs = files.filter(({ source }) => source === "applog").slice(0, FILES_MAX);
  let count = 0;
  const elapsedMs = await timed(async () => {
    let committing = null;
    for (let at = 0; at < logs.length; at += FILES_PER_COMMIT) {
      const [pages, shown] = [[], []];
      for (const { path } of logs.slice(at, at + FILES_PER_COMMIT)) {
        for (const { ts, common: c, page: p, displays = [] } of Bun.JSONL.parse(readFileSync(path))) {
          count++;
          if (!p) continue;
          const who = `${c.mid}\t${c.uid ?? ""}\t${p.page_id}`;
          const device = `${c.ar}\t${c.ch}\t${c.ba}\t${c.md}\t${c.os}\t${c.vc}`;
          pages.push(
            `${ts}\t${p.during_time}\t${who}\t${device}\t${p.last_page_id ?? ""}\t${p.item ?? ""}\t${p.item_type ?? ""}\n`,
          );
          for (const d of displays)
            shown.push(
              `${ts}\t${d.order}\t${d.pos_id}\t${who}\t${d.display_type}\t${d.item}\t${d.item_type}\n`,
            );
        }
      }
      await committing;
      committing = connection.run(`BEGIN; ${copy("pages", pages)} ${copy("displays", shown)} COMMIT`);
    }
    await committing;
  });
  connection.closeSync();
  instance.closeSync();
  show("The bare loop", perSecond(count, elapsedMs));
}
