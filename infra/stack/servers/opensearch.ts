import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { javaHome } from "../java.ts";
import { condaPackage } from "../registries.ts";
import { run } from "../run.ts";
import type { Server } from "../server.ts";
import { configureNode, searchNode } from "./search-node.ts";

const DISTRIBUTION = "env/libexec/opensearch";
const JVM_OPTIONS = ["-javaagent:agent/opensearch-agent.jar", "--add-opens=java.base/java.nio=ALL-UNNAMED"];

// It is pure Java, so the x86-64 package serves every architecture.
const conda = condaPackage("opensearch", "3.5.0", "--platform", "linux-64", "--no-deps");

export const opensearch: Server = {
  ...searchNode,
  package: {
    name: conda.name,
    async install(folder) {
      await conda.install(folder);
      mkdirSync(join(folder, DISTRIBUTION, "plugins"), { recursive: true });
      await run(["chmod", "-R", "a+rX", folder]);
    },
  },
  async prepare(site, { config = [] }) {
    const distribution = join(site.home, DISTRIBUTION);
    return {
      url: `http://127.0.0.1:${site.port}`,
      command: [
        "bash",
        join(distribution, "bin/opensearch"),
        ...configureNode(distribution, site, JVM_OPTIONS),
        ...config,
      ],
      env: {
        OPENSEARCH_JAVA_HOME: javaHome(21),
        OPENSEARCH_PATH_CONF: join(site.folder, "config"),
        OPENSEARCH_TMPDIR: join(site.folder, "tmp"),
      },
    };
  },
};
