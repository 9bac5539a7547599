// Source text as what it does: without its types, comments and layout. `Function.prototype.toString` would not
// serve, as each runtime rewrites the text, and it shows nothing of what a function closes over.
import { parse } from "@babel/parser";

/** A node of Babel's tree, with the fields that are looked at by name. */
export interface Syntax {
  readonly type: string;
  readonly name?: string;
  readonly value?: unknown;
  readonly kind?: string;
  readonly computed?: boolean;
  readonly importKind?: string;
  readonly exportKind?: string;
  readonly id?: Syntax;
  readonly key?: Syntax;
  readonly callee?: Syntax;
  readonly property?: Syntax;
  readonly source?: Syntax;
  readonly expression?: Syntax;
  readonly declaration?: Syntax;
  readonly local?: Syntax;
  readonly imported?: Syntax;
  readonly exported?: Syntax;
  readonly arguments?: readonly Syntax[];
  readonly properties?: readonly Syntax[];
  readonly specifiers?: readonly Syntax[];
  readonly declarations?: readonly Syntax[];
}

const UNSEEN = new Set(
  "start end loc range extra shorthand typeAnnotation returnType typeParameters typeArguments".split(" "),
);
const CAST = /^TS(As|Satisfies|NonNull|Instantiation)Expression$|^TSTypeAssertion$/;
const TYPE = /^TS(TypeAlias|Interface)Declaration$|^TSDeclareFunction$/;

/** The statements of a file. Throws if it is not TypeScript or JavaScript. */
export function statementsIn(text: string, path: string): Syntax[] {
  const { program } = parse(text, {
    sourceType: "module",
    errorRecovery: true,
    attachComment: false,
    plugins: ["typescript", "decorators", ...(path.endsWith("x") ? (["jsx"] as const) : [])],
  });
  return bare(program.body) as Syntax[];
}

function bare(part: unknown): unknown {
  if (Array.isArray(part)) return part.filter((item) => !TYPE.test(item?.type)).map(bare);
  if (typeof part === "bigint") return String(part);
  if (typeof part !== "object" || part === null) return part;
  const node = part as Syntax;
  if (CAST.test(node.type)) return bare(node.expression);
  const seen: Record<string, unknown> = {};
  for (const field of Object.keys(node).sort()) {
    const value: unknown = Reflect.get(node, field);
    if (!UNSEEN.has(field) && (value ?? false) !== false) seen[field] = bare(value);
  }
  return seen;
}

const within = new WeakMap<Syntax, Syntax[]>();

/** A node and all within it, but for the names of properties, which refer to nothing. */
export function nodesIn(root: Syntax): readonly Syntax[] {
  return within.getOrInsertComputed(root, () => {
    const nodes = [root];
    for (const node of nodes) {
      for (const field in node) {
        const part = Reflect.get(node, field);
        if (Array.isArray(part)) for (const item of part) item && nodes.push(item);
        else if (part?.type && (node.computed || (field !== "key" && field !== "property"))) nodes.push(part);
      }
    }
    return nodes;
  });
}

export const namesIn = (root: Syntax): string[] =>
  nodesIn(root).flatMap(({ type, name }) => (type === "Identifier" && name) || []);

/** Of an identifier, or a string that stands for one. */
export const nameOf = (node: Syntax | undefined): string => node?.name ?? String(node?.value);
