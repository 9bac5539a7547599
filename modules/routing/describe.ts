// Completes a request from what the table's rows show.
import { suggest } from "../query/mod.ts";
import { isTime } from "./column-types.ts";
import type { ColumnDescription, TableDescription } from "./description.ts";
import { invalid } from "./errors.ts";
import { columnName, snakeCase } from "./names.ts";
import type { FieldProfile, Profile } from "./profile.ts";
import { COLUMNS_MAX, type RouteRequest, sourceName } from "./request.ts";

const EXAMPLE = '"columns": {"id": "id", "amount": "money", "create_time": "time"}';

/** A column as it was asked for. */
interface Draft {
  readonly name: string;
  readonly from: readonly string[];
  readonly seen: FieldProfile | undefined;
  type: string | null | undefined;
}

export interface Evidence {
  readonly profile: Profile;
  readonly isSecret: (field: string) => boolean;
  /** Takes what the caller should know of a choice. */
  readonly warn: (warning: string) => void;
}

type Subject = Pick<TableDescription, "kind" | "table" | "cube">;

export function describeTable(subject: Subject, request: RouteRequest, evidence: Evidence): TableDescription {
  const { table, kind } = subject;
  const { profile } = evidence;
  if (!request.columns?.length && profile.rows === 0)
    invalid(
      `The log has no row of ${table} to take its columns from: send one first, or give them, as in ${EXAMPLE}`,
    );
  const drafts = (request.columns?.length ? request.columns : usableFields(evidence)).map((column) =>
    draftOf(column, profile),
  );
  const find = (name: string): Draft | undefined =>
    drafts.find((draft) => draft.name === name) ??
    drafts.find(({ from, seen }) => from.includes(name) || (seen && seen === profile.find(name)));
  /** A key or time need not be listed among the columns too. */
  const include = (name: string, role: string): Draft => {
    const draft = find(name) ?? draftOf({ name }, profile);
    if (profile.rows > 0 && !draft.seen)
      invalid(`No row of ${table} has ${name}, so it cannot be the ${role}. ${nearest(name, profile)}`);
    if (!drafts.includes(draft)) drafts.push(draft);
    return draft;
  };

  const keyNames =
    request.key ?? profile.statedKey ?? (find("id") || profile.find("id") ? ["id"] : noKey(table, evidence));
  const key = [...new Set(keyNames.map((name) => include(name, "key")))];
  // What looks like a number today may not tomorrow.
  for (const draft of key)
    if (draft.seen?.type !== "date" && draft.seen?.type !== "time") draft.type ||= "id";
  let time = request.time ? include(request.time, "time") : undefined;
  if (time) time.type ||= "time";
  for (const draft of drafts) draft.type = typeOf(draft, evidence);
  if (request.time === undefined && kind === "fact") time = likelyTime(table, drafts);
  if (time && !isTime(`${time.type}`))
    invalid(`${time.name} cannot be the time, as its type is ${time.type}: give it the type "time"`);
  if (drafts.length > COLUMNS_MAX)
    invalid(`A route may have at most ${COLUMNS_MAX} columns: list those to keep in "columns"`);

  const columns: Record<string, ColumnDescription> = {};
  const names = new Map<Draft | undefined, string>();
  for (const [at, draft] of drafts.entries()) {
    const isMember = (name: string): boolean =>
      name === "count" || (name === "row_key" && key.length === 0) || (name === "time" && draft !== time);
    const name = columnName(draft.name, at + 1, (plain) => isMember(plain) || Object.hasOwn(columns, plain));
    names.set(draft, name);
    columns[name] = { type: `${draft.type}`, from: draft.from };
  }
  return {
    ...subject,
    key: key.map((draft) => `${names.get(draft)}`),
    time: names.get(time) ?? null,
    columns,
  };
}

/** Only rows from files can do without a key, and the `order_id` of `orders` may well be one. */
function noKey(table: string, { profile, warn }: Evidence): string[] {
  const own = snakeCase(table);
  const namesake = [own, own.replace(/s$/, ""), own.replace(/es$/, ""), own.replace(/ies$/, "y")]
    .map((name) => profile.find(`${name}_id`)?.field)
    .find(Boolean);
  const advice = `name the columns that tell its rows apart, as in "key": ${namesake ? JSON.stringify(namesake) : '["a", "b"]'}`;
  if (profile.bareRows < profile.rows) invalid(`${table} has no column id: ${advice}`);
  if (namesake || profile.rows === 0)
    invalid(`${table} has no column id: ${advice}, or give "key": [] if none do`);
  warn(`${table} has no key, so an edited row is a new row beside the old one. To change that, ${advice}`);
  return [];
}

function draftOf({ name, type, from = [name] }: Partial<Draft> & { name: string }, profile: Profile): Draft {
  const seen = from.map((field) => profile.find(field)).find(Boolean);
  return { name, type, seen, from: [...new Set([...from, ...(seen?.fields ?? [])])] };
}

const nearest = (name: string, { columns }: Profile): string =>
  suggest(
    name,
    columns.map(({ field }) => field),
  );

function usableFields({ profile, isSecret, warn }: Evidence): { name: string }[] {
  return profile.columns.flatMap(({ field, fields, isNested }) => {
    if (fields.some(isSecret)) warn(`${field} is left out, as it is a secret`);
    else if (isNested) warn(`${field} is left out, as it holds objects or arrays`);
    else if (!sourceName.safeParse(field).success) warn("A column is left out, as its name cannot be used");
    else return { name: field };
    return [];
  });
}

function typeOf({ name, from, seen, type }: Draft, { profile, isSecret, warn }: Evidence): string {
  const [field = name] = from;
  if (from.some(isSecret)) invalid(`${field} is a secret, whose values are never stored: leave it out`);
  if (!seen && !type) {
    const advice = profile.rows > 0 ? ` ${nearest(field, profile)}` : "";
    invalid(
      `No row in the log has ${field} to take its type from: give one, as in "${name}": "text".${advice}`,
    );
  }
  if (!seen && profile.rows > 0) warn(`No row that was read has ${field}. ${nearest(field, profile)}`);
  if (!type && seen?.values === 0) warn(`${field} has no value yet, so its type is a guess from its name`);
  return type === "decimal" ? (seen?.decimalType ?? "decimal(4)") : type || `${seen?.type}`;
}

/** A fact without its time is a dead letter, so the choice is among the times that most rows have. */
function likelyTime(table: string, drafts: readonly Draft[]): Draft {
  const rank = ({ name, seen }: Draft): number => (seen?.values ?? 0) + (/creat/i.test(name) ? 0.5 : 0);
  const [best] = drafts.filter(({ type }) => isTime(`${type}`)).sort((a, b) => rank(b) - rank(a));
  return best ?? invalid(`${table} has no column that holds times: name one in "time", or give "time": null`);
}
