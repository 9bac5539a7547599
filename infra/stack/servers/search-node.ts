import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LIGHT_JVM } from "../java.ts";
import { answersOk, type Server, type Site } from "../server.ts";

/** What Elasticsearch and OpenSearch have in common. */
export const searchNode = {
  refusesRoot: true,
  isReady: ({ url }) => answersOk(`${url}/_cluster/health?wait_for_status=yellow&timeout=1s`),
  settings: (url) => ({ FRESHET_SINK: "elasticsearch", FRESHET_SINK_URL: url }),
} satisfies Partial<Server>;

/** Gives the node its own copy of the configuration, so that it writes nothing into the shared install. */
export function configureNode(distribution: string, site: Site, ownJvmOptions: string[] = []): string[] {
  const { folder, port, peerPort } = site;
  cpSync(join(distribution, "config"), join(folder, "config"), { recursive: true, dereference: true });
  const jvmOptions = ["-Xms1g", "-Xmx1g", `-Djava.io.tmpdir=${folder}/tmp`, ...LIGHT_JVM, ...ownJvmOptions];
  writeFileSync(join(folder, "config/jvm.options"), jvmOptions.join("\n"));
  for (const part of ["tmp", "logs"]) mkdirSync(join(folder, part));
  return [
    "-Ediscovery.type=single-node",
    "-Enetwork.host=127.0.0.1",
    `-Ehttp.port=${port}`,
    `-Etransport.port=${peerPort}`,
    `-Epath.data=${folder}/data`,
    `-Epath.logs=${folder}/logs`,
    "-Ecluster.routing.allocation.disk.threshold_enabled=false",
  ];
}
