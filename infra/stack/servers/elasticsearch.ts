import { rmSync } from "node:fs";
import { join } from "node:path";
import { javaHome } from "../java.ts";
import { fromMaven } from "../registries.ts";
import { run } from "../run.ts";
import type { Server } from "../server.ts";
import { configureNode, searchNode } from "./search-node.ts";

const VERSION = "8.19.21";
const NAME = `elasticsearch-${VERSION}`;

/** Elastic's distribution of the core alone: what passes on it needs no module or plugin. */
export const elasticsearch: Server = {
  ...searchNode,
  package: {
    name: NAME,
    async install(folder) {
      const artifact = `org.elasticsearch.distribution.integ-test-zip:elasticsearch:${VERSION}:zip`;
      await fromMaven(folder, [artifact], { alone: true });
      await run(["unzip", "-q", `libs/${NAME}.zip`], { cwd: folder });
      await run(["chmod", "-R", "a+rX", folder]);
      rmSync(join(folder, "libs"), { recursive: true });
    },
  },
  async prepare(site, { config = [] }) {
    const distribution = join(site.home, NAME);
    const settings = [...configureNode(distribution, site), "-Expack.security.enabled=false", ...config];
    return {
      url: `http://127.0.0.1:${site.port}`,
      command: [join(distribution, "bin/elasticsearch"), ...settings],
      env: {
        ES_JAVA_HOME: javaHome(17),
        ES_PATH_CONF: join(site.folder, "config"),
        ES_TMPDIR: join(site.folder, "tmp"),
      },
    };
  },
};
