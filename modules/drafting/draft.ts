import { columnOf, snakeCase } from "../routing/mod.ts";
import type { Derived, DraftColumn } from "./columns.ts";
import {
  derivedFrom,
  fitted,
  isDayCount,
  isUnread,
  likelyTime,
  namer,
  straysAllowed,
  whyUnreadable,
} from "./columns.ts";
import { keysToTry } from "./keys.ts";
import { DraftError, type Origin } from "./origins/origin.ts";
import { secrecyOf } from "./personal.ts";
import { type Survey, survey } from "./survey.ts";
import { Trial } from "./trial.ts";

/** One source table and its cube. Only `table`, `secrets` and each `from` are the user's own text. */
export interface Draft {
  readonly table: string;
  readonly cube: string;
  readonly rows: number;
  /** A table that the model cannot read still has its secrets declared. */
  readonly hasCube: boolean;
  readonly columns: readonly DraftColumn[];
  readonly derived: readonly Derived[];
  readonly key: readonly string[];
  readonly time: string | undefined;
  /** The column that each measure adds up. */
  readonly sums: Readonly<Record<string, string>>;
  readonly secrets: readonly string[];
  /** Each field that is left out as personal, and why. */
  readonly personal: readonly string[];
  readonly notes: readonly string[];
}

/** Every cube has these members, and a table with no key that column. */
const RESERVED = ["count", "time", "row_key"];

export async function* drafts(origins: readonly Origin[], timezone: string): AsyncGenerator<Draft> {
  const cubeName = namer([], "table");
  for (const origin of origins) yield { ...(await draftOf(origin, timezone)), cube: cubeName(origin.table) };
}

async function draftOf(origin: Origin, timezone: string): Promise<Omit<Draft, "cube">> {
  const { table, stated } = origin;
  const { rows, fields, broken } = await survey(origin);
  const notes = brokenNote(broken);
  if (fields.length === 0) throw new DraftError([`${table} has no rows to learn from`, ...notes].join(". "));
  const secrecy = secrecyOf(table, fields);
  // A secret's table ends at the first dot.
  const secrets = secrecy.secrets.map((name) => `${table.replaceAll(".", "*")}.${name}`);
  const trial = new Trial(origin, broken, secrets, timezone);

  const nameOf = namer(RESERVED, "column");
  const guessed = fields.flatMap((field) => {
    if (secrecy.reasons.has(field)) return [];
    const type = stated ? stated.types.get(field.name) : field.likelyType;
    const obstacle = whyUnreadable(field);
    if (type && !obstacle) return { name: nameOf(field.name), from: field.name, type, field };
    notes.push(`${field.name} is left out: ${obstacle ?? "it holds bytes"}`);
    return [];
  });
  if (!stated && guessed.length + secrets.length === 0)
    throw new DraftError(
      `${table} has no column to read: ${notes[0]}. Its rows must be JSON Lines, or one array`,
    );
  for (const { name, field } of stated ? [] : guessed.filter(isUnread))
    notes.push(
      `${name} is text: write "${field.unread}" as 2024-03-05 or 1234.50 to have a date or a number`,
    );
  // Only a time can place rows, so there a date is its midnight.
  const placing = likelyTime(guessed);
  if (placing?.type === "date") placing.type = "time";
  const straysMax = (column: DraftColumn): number => (stated ? 0 : straysAllowed(column, column === placing));
  const columns = await fitted(guessed, trial, straysMax, (note) => notes.push(note));
  for (const { name } of columns.filter(isDayCount))
    notes.push(`${name} may be a spreadsheet's count of days: if so, format it as dates and save it again`);

  const key = await keyOf(origin, columns, trial);
  const hasCube = !stated || key.length > 0;
  if (!hasCube) notes.push("It has no cube: a database's table needs a key, and one that is not personal");
  const derived = columns.flatMap((column) => derivedFrom(column, nameOf));
  for (const column of columns) if (!key.includes(column) || key.length > 1) column.type = cheapest(column);
  const stored = [...columns, ...derived.map(({ of, ...own }) => ({ ...of, ...own }))];
  const time = likelyTime(stored.filter(({ type }) => type !== "date"));
  if (time && snakeCase(time.from) === "time" && columns.includes(time)) time.name = "time";

  const numbers = stored.filter(({ type }) => /integer|decimal/.test(columnOf(type).type.kind));
  return {
    table,
    rows,
    hasCube,
    columns,
    derived,
    key: key.map(({ name }) => name),
    time: time?.name,
    sums: Object.fromEntries(numbers.map(({ name, from }) => [nameOf(`sum ${from}`), name])),
    secrets,
    personal: Array.from(secrecy.reasons, ([{ name }, reason]) => `${name} (${reason})`),
    notes,
  };
}

async function keyOf(origin: Origin, columns: readonly DraftColumn[], trial: Trial): Promise<DraftColumn[]> {
  const stated = (origin.stated?.keys ?? []).flatMap((names) => {
    const key = names.flatMap((name) => columns.filter(({ from }) => from === name));
    return key.length === names.length ? [key] : [];
  });
  // Times may differ by less than the millisecond that is kept.
  if (stated[0]?.every(({ type }) => type === "id" || type === "text")) return stated[0];
  for (const key of [...stated, ...keysToTry(origin.table, columns)])
    if (await trial.isKey(key, columns)) return key;
  return [];
}

function cheapest({ type, field }: DraftColumn): string {
  if (!field.repeats) return type;
  return type === "text" ? "label" : type === "id" ? "code" : type;
}

function brokenNote(broken: Survey["broken"]): string[] {
  const [[place, problem = "it is not a JSON object"] = []] = broken;
  const others = broken.size > 1 ? `, and ${broken.size - 1} more` : "";
  return place === undefined ? [] : [`No model can take ${place}${others}: ${problem}`];
}
