import { join } from "node:path";
import { debianLibraries, debianPackage } from "../registries.ts";
import { run } from "../run.ts";
import type { Server } from "../server.ts";
import { dataFlags, mysqld, serving } from "./mysqld.ts";

export const mariadb: Server = {
  ...mysqld,
  package: debianPackage("mariadb", [
    "mariadb-server",
    "mariadb-server-core",
    "mariadb-client",
    "mariadb-client-core",
  ]),
  async prepare(site, { config = [] }) {
    const basedir = join(site.home, "usr");
    const env = debianLibraries(site.home);
    const data = dataFlags(site.folder, basedir);
    await run([join(basedir, "bin/mariadb-install-db"), ...data, "--skip-test-db", "--skip-name-resolve"], {
      env: { ...process.env, ...env },
    });
    const { url, flags } = serving(site);
    // An empty old-mode keeps the name utf8mb3, which Maxwell does not know, out of the system tables.
    return {
      url,
      command: [join(basedir, "sbin/mariadbd"), ...data, ...flags, "--old-mode=", ...config],
      env,
    };
  },
};
