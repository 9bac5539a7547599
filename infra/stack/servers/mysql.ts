import { join } from "node:path";
import { condaPackage } from "../registries.ts";
import { run } from "../run.ts";
import type { Server } from "../server.ts";
import { dataFlags, mysqld, serving } from "./mysqld.ts";

export const mysql: Server = {
  ...mysqld,
  package: condaPackage("mysql-server", "8.4"),
  unavailable:
    process.arch === "x64" ? undefined : `MySQL 8.4 is installed on x86-64 only, and this is ${process.arch}`,
  async prepare(site, { config = [] }) {
    const basedir = join(site.home, "env");
    const command = [join(basedir, "bin/mysqld"), ...dataFlags(site.folder, basedir)];
    await run([...command, "--initialize-insecure"]);
    const { url, flags } = serving(site);
    return { url, command: [...command, ...flags, "--mysqlx=OFF", ...config] };
  },
};
