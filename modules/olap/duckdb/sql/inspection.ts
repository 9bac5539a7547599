// Checks the tree that DuckDB's parser made of a statement. DuckDB writes an alias out wherever it is used, and neither
// that nor the text that it builds counts against its memory limit. So this also weighs what the statement would grow to.
import type { TableSchema } from "../../../model/mod.ts";
import { refuseSql, refuseTable } from "../../sql/user-sql.ts";
import { EXPRESSIONS, FUNCTIONS, RELATIONS, TYPES } from "./allowed.ts";

/** A column weighs 1, and so do this many characters. */
const CHARS_PER_WEIGHT = 64;
const WEIGHT_MAX = 200;
const READS_MAX = 32;
const GROUPING_SETS_MAX = 64;

interface Node {
  readonly class?: string;
  readonly type?: string;
  readonly alias?: string;
  readonly qualified_name?: { readonly path: readonly string[] };
  readonly column_names?: readonly string[];
  readonly using_columns?: readonly string[];
  readonly column_name_alias?: readonly string[];
  readonly literal?: { readonly text?: string };
  readonly arguments?: readonly { readonly expression: Node }[];
  readonly cte_map?: {
    readonly map?: readonly { key: string; value: { aliases?: string[]; query_node: Node } }[];
  };
  readonly from_table?: Node;
  readonly select_list?: readonly Node[];
  readonly group_sets?: readonly unknown[];
  readonly [part: string]: unknown;
}

/** The WITH queries in sight, and how many tables each reads. */
type Scope = ReadonlyMap<string, number>;

const nameOf = (node: Node): string => (node.qualified_name?.path ?? []).join(".").toLowerCase();
const tooLarge = (): never =>
  refuseSql("it is too large once its aliases and WITH queries are written out: simplify it");

export class Inspection {
  readonly read = new Set<TableSchema>();
  readonly #named = new Set<string>();
  #namesAll = false;
  readonly #weights = new Map<string, number>();
  #heaviest = 1;
  /** Once columns have been matched by position, any of them may be the heaviest so far. */
  #lightest = 1;
  #reads = 0;

  /** `parsed` is what `json_serialize_sql` gives. */
  constructor(
    parsed: string,
    private readonly tables: readonly TableSchema[],
  ) {
    const { error_type, error_message, statements = [] } = JSON.parse(parsed);
    if (error_type === "parser") refuseSql(error_message);
    if (statements.length !== 1) refuseSql("it must be one SELECT");
    this.#query(statements[0].node, new Map());
  }

  mayUse({ name }: TableSchema, column: string): boolean {
    return this.#namesAll || [column, name].some((own) => this.#named.has(own.toLowerCase()));
  }

  #query({ type, cte_map, from_table, select_list = [], ...rest }: Node, outer: Scope): number {
    if (type !== "SELECT_NODE" && type !== "SET_OPERATION_NODE")
      refuseSql("it must be one SELECT, with no recursion");
    if ((rest.group_sets?.length ?? 0) > GROUPING_SETS_MAX) tooLarge();
    const scope = new Map(outer);
    for (const { key, value } of cte_map?.map ?? []) {
      const before = this.#reads;
      this.#query(value.query_node, scope);
      // DuckDB folds only ASCII, while here the Kelvin sign would become a k and stand for another table.
      if (/^\w+$/.test(key)) scope.set(key.toLowerCase(), Math.max(1, this.#reads - before));
      this.#reads = before;
      if (value.aliases) this.#lightest = this.#heaviest;
    }
    if (from_table) this.#relation(from_table, scope);
    const weights = select_list.map((item) => this.#weigh(item, scope));
    this.#weigh(rest, scope);
    if (type === "SET_OPERATION_NODE") this.#lightest = this.#heaviest;
    return Math.max(this.#lightest, ...weights);
  }

  #relation({ type = "", left, right, ...node }: Node, scope: Scope): void {
    if (!RELATIONS.has(type.toLowerCase()) || node.at_clause)
      refuseSql("FROM takes only the model's tables, subqueries and VALUES");
    for (const side of [left, right]) if (side) this.#relation(side as Node, scope);
    if (type === "BASE_TABLE") {
      const name = nameOf(node);
      const isBare = node.qualified_name?.path.length === 1 && /^\w+$/.test(name);
      if (!isBare) refuseTable(name, this.tables);
      if (!scope.has(name))
        this.read.add(
          this.tables.find((table) => table.name.toLowerCase() === name) ?? refuseTable(name, this.tables),
        );
      this.#reads += scope.get(name) ?? 1;
      if (this.#reads > READS_MAX) tooLarge();
    }
    this.#weigh(node, scope);
    for (const name of node.using_columns ?? []) this.#named.add(name.toLowerCase());
    if (node.column_name_alias || type === "EXPRESSION_LIST") this.#lightest = this.#heaviest;
    if (node.column_name_alias || node.ref_type === "NATURAL") this.#namesAll = true;
  }

  /** Visits every part, whatever its name, so that none goes unchecked. */
  #weigh(part: unknown, scope: Scope): number {
    if (typeof part !== "object" || part === null) return 0;
    const node = part as Node;
    if (!node.class && node.type?.endsWith?.("_NODE")) return this.#query(node, scope);
    const inner = Object.values(node).reduce((sum: number, one) => sum + this.#weigh(one, scope), 0);
    if (!node.class) return inner;
    const weight = this.#expression(node, inner);
    if (weight > WEIGHT_MAX) tooLarge();
    this.#heaviest = Math.max(this.#heaviest, weight);
    const alias = node.alias?.toLowerCase();
    if (alias) this.#weights.set(alias, Math.max(1, weight, this.#weights.get(alias) ?? 0));
    return weight;
  }

  #expression(node: Node, inner: number): number {
    const [kind = "", name] = [node.class, nameOf(node).replace(/^(system\.)?main\./, "")];
    if (!EXPRESSIONS.has(kind.toLowerCase()) || node.columns || node.replace_list || node.rename_list)
      refuseSql(`${kind === "STAR" ? "COLUMNS, REPLACE or RENAME" : kind} is not allowed`);
    if (kind === "STAR") this.#namesAll = true;
    if (kind === "TYPE" && !TYPES.has(name.replaceAll(" ", "_")))
      refuseSql(`the type ${name} is not allowed`);
    if (kind === "CONSTANT") return (node.literal?.text?.length ?? 0) / CHARS_PER_WEIGHT;
    if (kind === "COLUMN_REF") return this.#column((node.column_names ?? []).map((own) => own.toLowerCase()));
    if (kind === "BETWEEN") return 2 * inner;
    if (kind !== "FUNCTION" && kind !== "WINDOW") return inner;
    if (!FUNCTIONS.has(name)) refuseSql(`the function ${name.slice(0, 100)} is not allowed`);
    if (name === "nullif") return 2 * inner;
    if (!name.endsWith("replace")) return inner;
    const { literal } = node.arguments?.[2]?.expression ?? {};
    return (
      inner *
      (1 + (literal?.text?.length ?? (literal ? 0 : refuseSql(`${name} needs a constant replacement`))))
    );
  }

  #column(path: readonly string[]): number {
    const name = path.at(-1) ?? "";
    for (const own of path) this.#named.add(own);
    const isStored = this.read.values().some(({ columns }) => Object.hasOwn(columns, name));
    const isClock = /^current_(date|timestamp)$/.test(name);
    // It may be a table's alias, which stands for the whole row.
    if (!isStored && !isClock && !this.#weights.has(name)) this.#namesAll = true;
    return Math.max(this.#lightest, this.#weights.get(name) ?? (isStored || isClock ? 1 : this.#heaviest));
  }
}
