import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../run.ts";
import { answersOk, type Options, type Server } from "../server.ts";

const VERSION = "26.11.1";

/** The listener lives as long as the query that opened it, so that query never ends. */
const SERVE = `
import os
from chdb import _chdb
_chdb.query(
    "SYSTEM START LISTEN HTTP; SELECT sleep(1) FROM system.numbers SETTINGS max_block_size=1 FORMAT Null",
    path=os.path.abspath("data"),
)`;

/** chDB, ClickHouse's own build of its engine for Python, with ClickHouse's HTTP listener opened. */
export const clickhouse: Server = {
  package: {
    name: `chdb-core-${VERSION}`,
    install: (folder) =>
      run(["python3", "-m", "pip", "install", "--no-deps", "--target", folder, `chdb-core==${VERSION}`]),
  },
  async prepare({ home, folder, port }, { users = [] }) {
    writeFileSync(
      join(folder, "config.xml"),
      `<clickhouse>
         <listen_host>127.0.0.1</listen_host><http_port>${port}</http_port>
         <users_config>${Bun.escapeHTML(join(folder, "users.xml"))}</users_config>
       </clickhouse>`,
    );
    writeFileSync(join(folder, "users.xml"), usersXml([{ name: "default", password: "" }, ...users]));
    return { url: `http://127.0.0.1:${port}`, command: ["python3", "-c", SERVE], env: { PYTHONPATH: home } };
  },
  isReady: ({ url }) => answersOk(`${url}/?query=SELECT+1`),
  settings: (url) => ({ FRESHET_SINK: "clickhouse", FRESHET_SINK_URL: url }),
};

function usersXml(users: NonNullable<Options["users"]>): string {
  const elements = users.map(({ name, password, grants }) => {
    const queries = grants?.map((grant) => `<query>${Bun.escapeHTML(grant)}</query>`).join("");
    return `<${name}>
      <password>${Bun.escapeHTML(password)}</password>
      <networks><ip>::/0</ip></networks><profile>default</profile><quota>default</quota>
      ${grants ? `<grants>${queries}</grants>` : ""}
    </${name}>`;
  });
  return `<clickhouse>
    <profiles><default/></profiles><quotas><default/></quotas><users>${elements.join("")}</users>
  </clickhouse>`;
}
