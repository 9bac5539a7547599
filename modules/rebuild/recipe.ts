import { realpathSync } from "node:fs";
import type { Model, Node, Picks, TableSchema, TableSpec } from "../model/mod.ts";
import {
  DEAD_LETTERS,
  ENGINE_REVISION,
  fingerprintOf,
  hasFunctions,
  stepsOf,
  structureOf,
} from "../runtime/mod.ts";
import type { Rules } from "./source/rules.ts";

/** All that decides the rows that a log gives. It is stored with them. */
export interface Recipe extends Reading {
  readonly engine: number;
  /** Of the steps. State that was made with the same can be read. */
  readonly structure: string;
  readonly tables: Readonly<Record<string, TableRecipe>>;
}

export interface Reading {
  readonly timezone: string;
  /** As FRESHET_DATABASES names them, sorted. */
  readonly databases: readonly string[];
  /** Unset for a process that is in no group. */
  readonly shards?: number;
}

export interface TableRecipe {
  /** What its rows are read with, once the model that made them is gone. */
  readonly schema: TableSchema;
  readonly structure: string;
  /** Of the source code of its functions, if it has any. */
  readonly rules: string | null;
  /** Of each column's own definition. */
  readonly columns: Readonly<Record<string, string>>;
}

/** A model's files may be edited while it runs, so they are read once. */
const tablesOf = new WeakMap<Model["tables"], Promise<Recipe["tables"]>>();

/** `path` is the file that the model was loaded from, if it was. */
export async function recipeOf(model: Model, path: string | undefined, reading: Reading): Promise<Recipe> {
  const tables = await tablesOf.getOrInsertComputed(model.tables, () => describeTables(model, path));
  return { engine: ENGINE_REVISION, ...reading, structure: fingerprintOf(model), tables };
}

/** One hash of a recipe's steps and rules. */
export const logicIn = ({ structure, tables }: Recipe): string =>
  structureOf([
    structure,
    Object.entries(tables)
      .map(([name, { rules }]) => [name, rules])
      .sort(),
  ]);

export async function logicOf(model: Model, path: string | undefined): Promise<string> {
  return logicIn(await recipeOf(model, path, { timezone: "", databases: [] }));
}

async function describeTables(
  { tables, declaredAt }: Model,
  path: string | undefined,
): Promise<Recipe["tables"]> {
  const rules = tables.some(hasFunctions)
    ? new (await import("./source/rules.ts")).Rules(
        declaredAt,
        path === undefined ? [] : [realpathSync(path)],
      )
    : null;
  const described = tables.map((table) => describe(table, hasFunctions(table) ? rules : null));
  const letters = { schema: DEAD_LETTERS, structure: "", rules: null, columns: {} };
  // As JSON will give it back.
  return JSON.parse(
    JSON.stringify(Object.fromEntries([...described, letters].map((own) => [own.schema.name, own]))),
  );
}

function describe(table: TableSpec, rules: Rules | null): TableRecipe {
  const { name, columns, key, time, events } = table;
  const origins = new Map(Object.keys(columns).map((column) => [column, originIn(table, column)]));
  const code = rules?.ofColumns(
    name,
    [...origins.values()].flatMap(({ computed }) => computed ?? []),
  );
  const hashes = Array.from(origins, ([column, { read, computed = "" }]) => [
    column,
    structureOf([columns[column], read, code?.get(computed)]),
  ]);
  return {
    schema: { name, columns, key, time, events },
    structure: structureOf(stepsOf(table)),
    rules: rules?.ofTable(name) ?? null,
    columns: Object.fromEntries(hashes),
  };
}

/** Where a column's values come from: the field that is read, or the name under which they are computed. */
interface Origin {
  readonly read?: unknown;
  readonly computed?: string;
}

function originIn({ lookups, node }: TableSpec, column: string): Origin {
  const lookup = lookups.find(({ take }) => Object.hasOwn(take, column));
  return lookup ? originOfPick(lookup.take, lookup.dimension, column) : originOf(node, column);
}

function originOf(node: Node, column: string): Origin {
  if (node.kind === "split") return { read: [column, node.own[column] ?? node.source.columns[column]] };
  if (node.kind === "sourceTable") return { read: [column, node.table.columns[column]] };
  if (node.kind === "select") return originOfPick(node.picks, node.input, column);
  if (node.kind === "join" && Object.hasOwn(node.take, column))
    return originOfPick(node.take, node.other, column);
  return originOf(node.input, column);
}

function originOfPick(picks: Picks, from: Node, column: string): Origin {
  const picked = picks[column];
  return typeof picked === "string" ? originOf(from, picked) : { computed: column };
}
