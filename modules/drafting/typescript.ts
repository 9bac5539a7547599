// Writes drafts as a model file. A user's text appears only inside string literals, never in a name or a comment.
import { lettersOf } from "../ingestion/mod.ts";
import { type Derived, type DraftColumn, namer } from "./columns.ts";
import type { Draft } from "./draft.ts";

const WIDTH_MAX = 110;

export interface ModelDraft {
  /** What to call the source, unless a table has that name. */
  readonly source: string;
  readonly timezone: string;
  readonly drafts: readonly Draft[];
}

export function modelSource({ timezone, drafts: all, source: wanted }: ModelDraft): string {
  const drafts = all.filter(({ hasCube }) => hasCube);
  const source = namer(
    all.map(({ table }) => lettersOf(table)),
    "source",
  )(wanted);
  const secrets = all.flatMap((draft) => draft.secrets).map(literal);
  const types = drafts.flatMap(({ columns, derived }) => [...columns, ...derived].map(({ type }) => type));
  const used = new Set([
    "changeSource",
    "cube",
    "model",
    "table",
    ...types.map((type) => type.replace(/\(.*/, "")),
  ]);
  if (drafts.some(({ sums }) => Object.keys(sums).length > 0)) used.add("sum");
  const sourceOptions = group("{", [
    "// Removed from each row before it is stored. To keep one, take it off this list and give it a column.",
    `secrets: ${group("[", secrets)}`,
  ]);
  const whole = group("{", [
    "// Where a day begins, and how times without an offset are read. A data folder keeps the first that it gets.",
    `timezone: ${literal(timezone)}`,
    `cubes: ${group("[", drafts.map(cubeSource), true)}`,
  ]);
  return `${[
    `// Drafted by \`freshet init\`, and yours to edit. FRESHET_MODEL names the file to run.\nimport ${group("{", [...used].sort())} from "freshet/model";`,
    `const source = changeSource(${literal(source)}${secrets.length > 0 ? `, ${sourceOptions}` : ""});`,
    ...drafts.map((draft) => tableSource(draft, source)),
    `export default model(${whole});`,
  ].join("\n\n")}\n`;
}

/** No keyword or import ends so. */
const variableOf = ({ cube }: Draft): string =>
  `${cube.replaceAll(/_([a-z])/g, (_, first) => first.toUpperCase())}Table`;

function tableSource(draft: Draft, source: string): string {
  const { table, cube, key, time, columns, derived } = draft;
  const rows = group("{", [
    key.length === 0
      ? "// With no key, an edited row is a new row beside the old one. If some columns tell rows apart, name them as `key`."
      : `key: ${key.length === 1 ? literal(`${key[0]}`) : group("[", key.map(literal))}`,
    `columns: ${group("{", columns.map(columnSource), true)}`,
  ]);
  const derive = derived.length > 0 ? `.derive(${group("{", derived.map(derivedSource), true)})` : "";
  const options = [
    `grain: ${literal(`one row per ${key.join(" and ") || "row imported"}`)}`,
    ...(time ? [`time: ${literal(time)}`] : []),
    `from: source.table(${literal(table)}, ${rows})${derive}`,
  ];
  return `const ${variableOf(draft)} = table("${time ? "dwd" : "dim"}_${source}_${cube}", ${group("{", options)});`;
}

const typeSource = (type: string): string => (type.endsWith(")") ? type : `${type}()`);

function columnSource({ name, type, from }: DraftColumn): string {
  return `${name}: ${typeSource(type)}${from === name ? "" : `.at(${literal(from)})`}`;
}

function derivedSource({ name, type, of, factor }: Derived): string {
  const value = `Math.round(Number(row.${of.name}) * ${factor.toExponential().replace("+", "")})`;
  return `${name}: ${typeSource(type)}.from((row) => (row.${of.name} ? ${value} : null))`;
}

function cubeSource(draft: Draft): string {
  const dimensions = draft.columns.map(({ name }) => literal(name));
  const measures = Object.entries(draft.sums).map(([name, column]) => `${name}: sum(${literal(column)})`);
  const members = [
    `dimensions: ${group("[", dimensions)}`,
    ...(measures.length > 0 ? [`measures: ${group("{", measures)}`] : []),
  ];
  return `cube(${literal(draft.cube)}, ${variableOf(draft)}, ${group("{", members, true)})`;
}

/** On one line if that is short, and otherwise an item to a line. */
function group(opening: "{" | "[", items: readonly string[], isTall = false): string {
  const line = opening === "{" ? `{ ${items.join(", ")} }` : `[${items.join(", ")}]`;
  const isComment = (item: string): boolean => item.startsWith("//");
  if (!isTall && line.length <= WIDTH_MAX - 20 && !line.includes("\n") && !items.some(isComment)) return line;
  const lines = items.map((item) => `  ${item.replaceAll("\n", "\n  ")}${isComment(item) ? "" : ","}\n`);
  return `${opening}\n${lines.join("")}${line.at(-1)}`;
}

/** What cannot be seen, or would reorder the text around it, is escaped too. */
function literal(text: string): string {
  return JSON.stringify(text).replaceAll(
    /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`,
  );
}
