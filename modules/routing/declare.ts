import { Secrets } from "../ingestion/mod.ts";
import type { ChangeSourceSpec, Model } from "../model/mod.ts";
import { suggest } from "../query/mod.ts";
import type { Warehouse } from "../runtime/mod.ts";
import { describeTable } from "./describe.ts";
import type { TableDescription } from "./description.ts";
import { conflict, invalid } from "./errors.ts";
import { CUBE_NAME, snakeCase } from "./names.ts";
import type { Profile } from "./profile.ts";
import { isComplete, type RouteRequest } from "./request.ts";
import type { Declaration } from "./route.ts";
import { sample } from "./sample.ts";

/** How long the log is read: to check a complete request, to complete one, and to find any row at all. */
const SAMPLING_MS = { check: 2000, learn: 10_000, find: 60_000 };

export interface Declared {
  readonly declaration: Declaration;
  readonly warnings: readonly string[];
}

/** Decides all that a request leaves open, from the rows that the log has. */
export async function declare(
  { parts, pipeline }: Warehouse,
  { table, kind }: Pick<TableDescription, "table" | "kind">,
  request: RouteRequest,
): Promise<Declared> {
  const source = sourceNamed(parts.model, request.source);
  const { cube = snakeCase(table), database = null } = request;
  if (!CUBE_NAME.test(cube))
    invalid(`A cube cannot be named after ${table}: give it a plain name, as in "cube": "sales"`);
  requireOutside(parts.model, { cube });

  const beganMs = performance.now();
  const isEnough = ({ rows }: Profile): boolean =>
    performance.now() - beganMs > SAMPLING_MS[isComplete(request) ? "check" : rows > 0 ? "learn" : "find"];
  const reads = (from: string | null): boolean =>
    database === null ? pipeline.routes.reads(source.name, from) : from === null || from === database;
  const follower = await parts.log.follow(source.name);
  const { profile, isWhole, otherDatabases } = await sample(follower, { table, reads, isEnough }).finally(
    () => follower.close(),
  );

  const warnings: string[] = [];
  const elsewhere = `Rows of ${table} from ${otherDatabases.join(" and ")} are not read: to read one of those databases, name it in "database"`;
  if (otherDatabases.length > 0 && profile.rows === 0 && !isComplete(request)) invalid(elsewhere);
  if (otherDatabases.length > 0) warnings.push(elsewhere);
  if (!isWhole && !isComplete(request))
    warnings.push(`What was left open was chosen from the first ${profile.rows} rows`);
  const secrets = new Secrets(source);
  const description = describeTable({ kind, table, cube }, request, {
    profile,
    isSecret: (field) => secrets.covers(table, field),
    warn: (warning) => warnings.push(warning),
  });
  return { declaration: { ...description, source: source.name, database }, warnings };
}

/** The first source of changes, if none is named. */
export function sourceNamed(model: Model, name: string | undefined): ChangeSourceSpec {
  const sources = model.sources.filter((source) => source.kind === "changes");
  const found = sources.find((source) => source.name === (name ?? source.name));
  const names = sources.map((source) => source.name);
  return (
    found ??
    invalid(`The model has no source of changes${name ? ` named ${name}. ${suggest(name, names)}` : ""}`)
  );
}

/** The model may have changed since the route was declared, so this is checked at each start too. */
export function requireOutside(model: Model, { table, source, cube }: Partial<Declaration>): void {
  if (
    model.sourceTables.some(
      (known) => known.name === table && known.source.name === (source ?? known.source.name),
    )
  )
    conflict(`The model reads ${table} itself, so it cannot have a route`);
  if (model.cubes.some(({ name }) => name === cube))
    conflict(`The model has a cube named ${cube}: give this one another name, as in "cube": "my_${cube}"`);
}
