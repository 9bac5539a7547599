import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { IS_ROOT } from "../cache.ts";
import type { Server, Site } from "../server.ts";

/** What MariaDB and MySQL have in common. */
export const mysqld = {
  isReady: ({ log }) => log.includes("ready for connections"),
  settings: (url) => ({ FRESHET_MYSQL_URL: `${url}/gmall` }),
} satisfies Partial<Server>;

/** The flags that both creating and serving a data folder take. */
export function dataFlags(folder: string, basedir: string): string[] {
  return [
    "--no-defaults",
    `--basedir=${basedir}`,
    `--datadir=${folder}/data`,
    // A server that starts deletes the temporary tables that it finds, whoever made them.
    `--tmpdir=${folder}`,

    ...(IS_ROOT ? ["--user=root"] : []),
  ];
}

/** Serves with a row binlog, to a user who may do everything. */
export function serving({ folder, port }: Site): { url: string; flags: string[] } {
  const password = randomBytes(12).toString("hex");
  const initFile = join(folder, "init.sql");
  const statements = [
    "SET sql_log_bin = 0;",
    `CREATE USER IF NOT EXISTS freshet@'%' IDENTIFIED BY '${password}';`,
    "GRANT ALL ON *.* TO freshet@'%' WITH GRANT OPTION;",
    "CREATE DATABASE IF NOT EXISTS gmall;",
  ];
  writeFileSync(initFile, statements.join("\n"));
  return {
    url: `mysql://freshet:${password}@127.0.0.1:${port}`,
    flags: [
      `--init-file=${initFile}`,
      "--socket=mysqld.sock",
      "--bind-address=127.0.0.1",
      `--port=${port}`,
      // The root accounts are then reached by the socket alone.
      "--skip-name-resolve",
      "--log-bin=bin",
      "--binlog-format=ROW",
      "--server-id=1",
      "--character-set-server=utf8mb4",
    ],
  };
}
