import type { ChangeSourceSpec, Model } from "../../modules/model/mod.ts";
import { type Destination, loadMysql } from "../../modules/mysql/mod.ts";
import { SetupError } from "../errors.ts";
import { mysqlRoutes } from "../http/mysql.ts";
import type { OpenExtension } from "./extension.ts";
import { leads } from "./group.ts";

export const openMysql: OpenExtension = async ({ settings, warehouse, control, logId, group }) => {
  if (!settings.mysql) return null;
  const { address } = settings.mysql;
  const source = sourceIn(warehouse.parts.model, settings.mysql.source);
  const routes = control.shelf<{ kind: string }>("routes", { outlastsOutage: true });
  const destination: Destination = {
    source,
    generations: () =>
      warehouse.generations.filter(({ pipeline }) => pipeline.routes.reads(source.name, address.database)),
    take: (origin, slices) =>
      warehouse.intake.takeRecords(
        { source: source.name, receivedMs: Date.now(), origin, snapshot: null },
        slices,
      ),
    // What is deleted or verified goes by the stored rows, so they must not be outdated.
    settled: () => warehouse.current().then(() => warehouse.settled()),
    ignoredTables: async () =>
      [...(await routes.all())].flatMap(([table, { kind }]) => (kind === "ignore" ? table : [])),
  };
  const { Collector, Relay, verify } = await loadMysql();
  const options = { address, destination, control, logId, links: warehouse.parts.links };
  const collector = group
    ? new Relay(options, { leads: () => leads(group), leader: () => group.seat.owners[0] ?? "" })
    : new Collector(options);
  const running = () => (collector instanceof Relay ? collector.collector : collector);
  const start = async (): Promise<void> => {
    const chosen = warehouse.pipeline.routes.chosen[source.name];
    requireOnly(address.database, settings.databases.length > 0 || !chosen ? settings.databases : [chosen]);
    await collector.start();
  };
  return {
    routes: mysqlRoutes({ running, verify, start }),
    status: async () => ({ mysql: await collector.status() }),
    arrears: () =>
      collector.arrears().map(({ table, ...rest }) => ({ origin: `${source.name}/${table}`, ...rest })),
    start,
    close: () => collector.close(),
  };
};

function sourceIn({ sources }: Model, name: string | undefined): ChangeSourceSpec {
  const all = sources.filter((source) => source.kind === "changes");
  const [found, other] = all.filter((source) => source.name === (name ?? source.name));
  if (found && !other) return found;
  throw new SetupError(
    all.length === 0
      ? "FRESHET_MYSQL_URL is set, but the model has no changeSource for its rows"
      : `Set FRESHET_MYSQL_SOURCE to the model's source that the database feeds: ${all.map((source) => source.name).join(" or ")}`,
  );
}

/** Rows of another database would be taken for deleted ones, and with this one left out nothing would be read. */
function requireOnly(database: string, read: readonly string[]): void {
  const others = read.filter((name) => name !== database);
  if (others.length === 0) return;
  throw new SetupError(
    `FRESHET_MYSQL_URL names the database ${database}, but this warehouse reads ${others.join(" and ")}: set FRESHET_DATABASES=${database}, or use another data folder`,
  );
}
