// Hashes the code behind a table's functions: from the call that declares it, through all that this refers to.
import { randomUUID } from "node:crypto";
import { hashText } from "../../rows/mod.ts";
import { filesOn } from "./locate.ts";
import { Program, type Statement } from "./program.ts";
import { filesNamedIn, readsFiles, variablesIn } from "./surroundings.ts";
import { nameOf, nodesIn, type Syntax } from "./syntax.ts";

/** Options of `table` and `extend` that hold no rule, or only those of tables that are declared for themselves. */
const NOTES = ["grain", "domain", "description", "checks", "tables", "cubes", "reports", "retentionDays"];
const SCOPE = /Function|Method|Class|Statement/;

/** A call of `table`, or of `extend`, which may put rules into any table. */
interface Declaration extends Statement {
  /** Null if it may be any. */
  readonly name: string | null;
  readonly standsAlone: boolean;
}

export class Rules {
  readonly #program: Program;
  readonly #statements: readonly Statement[];
  readonly #declarations: readonly Declaration[];
  readonly #effects: ReadonlyMap<Statement, Set<Statement>>;
  readonly #readers: ReadonlySet<Statement>;
  readonly #digests = new Map<Statement, string>();

  /** `stack` is that of the model's declaration, and `paths` are other files that have a say in it. */
  constructor(stack: string, paths: readonly string[]) {
    const program = new Program([...paths, ...filesOn(stack).toReversed()]);
    this.#program = program;
    this.#statements = program.files.flatMap(({ statements }) => statements);
    this.#declarations = this.#statements.flatMap(declarationsIn);
    this.#readers = new Set(this.#statements.filter(readsFiles));
    // Code that is handed the finished model, as a server is, changes no rule in it.
    const mayChange = (statement: Statement): boolean => callsIn(statement, ["model", "extend"]).length === 0;
    const effects = program.files.flatMap((file) => file.effects);
    this.#effects = new Map(effects.map((effect) => [effect, program.closureOf([effect], mayChange)]));
  }

  /** Code with no file, such as that of `eval`, may be other code at any start. */
  ofTable(table: string): string {
    return this.#statements.length > 0 ? this.#hash(this.#rootsOf(table)) : randomUUID();
  }

  /** Of the code that is given as the value of each of these names. It only helps to say what has changed. */
  ofColumns(table: string, columns: readonly string[]): Map<string, string> {
    const values = [...this.#program.closureOf(this.#rootsOf(table))].flatMap(({ syntax, file }) =>
      nodesIn(syntax)
        .filter(({ type, key }) => type === "ObjectProperty" && columns.includes(nameOf(key)))
        .filter(({ value }) => (value as Syntax).type !== "StringLiteral")
        .map((property) => ({ syntax: property, file })),
    );
    const byColumn = Map.groupBy(values, ({ syntax }) => nameOf(syntax.key));
    return new Map(Array.from(byColumn, ([column, own]) => [column, this.#hash(own)]));
  }

  /** Any code may have a say in a table that a function or a loop declares, or that rests on a variable. */
  #rootsOf(table: string): readonly Statement[] {
    const own = this.#declarations.filter(({ name }) => name === table || name === null);
    const isPlain = own.some(({ name }) => name) && own.every(({ standsAlone }) => standsAlone);
    const isVariable = ({ syntax }: Statement): boolean => syntax.kind === "let" || syntax.kind === "var";
    return isPlain && !this.#program.closureOf(own).values().some(isVariable) ? own : this.#statements;
  }

  #hash(roots: readonly Statement[]): string {
    const program = this.#program;
    const declared = program.closureOf(roots);
    const isShared = (statement: Statement): boolean =>
      declared.has(statement) && statement.syntax.type !== "Opaque";
    const effects = [...this.#effects].flatMap(([effect, touched]) =>
      touched.values().some(isShared) ? effect : [],
    );
    const all = [...program.closureOf([...roots, ...effects])];
    const places = new Map(all.map((statement, at) => [statement, at]));
    const lines = all.map((statement) => [
      this.#digests.getOrInsertComputed(statement, digestOf),
      program.referredToBy(statement).map((other) => places.get(other)),
    ]);
    const files = all.some((statement) => this.#readers.has(statement)) ? all.flatMap(filesNamedIn) : [];
    return hashText(JSON.stringify([...lines, ...files])).toString(16);
  }
}

const callsIn = ({ syntax, file }: Statement, names: readonly (string | null)[]): Syntax[] =>
  nodesIn(syntax).filter((node) => names.includes(file.freshetCallIn(node)));

function declarationsIn(statement: Statement): Declaration[] {
  const { syntax, file } = statement;
  const calls = callsIn(statement, ["table", "extend"]);
  const scopes = calls.length > 0 ? nodesIn(syntax).filter(({ type }) => SCOPE.test(type)) : [];
  const enclosed = new Set(scopes.flatMap(nodesIn));
  return calls.flatMap((call) => {
    const [first, ...options] = call.arguments ?? [];
    const name = first?.type === "StringLiteral" ? nameOf(first) : null;
    const standsAlone = !enclosed.has(call) && (name !== null || file.freshetCallIn(call) === "extend");
    const rules = options.map(withoutNotes);
    // An extension that has only notes leaves every table as it was.
    if (rules.length > 0 && rules.every(({ properties }) => properties?.length === 0)) return [];
    return { syntax: { type: "Options", arguments: rules }, file, name, standsAlone };
  });
}

function withoutNotes(options: Syntax): Syntax {
  const properties = options.properties?.filter(({ key }) => !NOTES.includes(nameOf(key)));
  return { ...options, properties };
}

function digestOf({ syntax, file }: Statement): string {
  const text = JSON.stringify(syntax, (_, node: Syntax | null) => {
    const called = node?.callee && file.freshetCallIn(node);
    return called === "report" ? null : called === "cube" ? node?.arguments?.[1] : node;
  });
  return hashText(text + JSON.stringify(variablesIn(text))).toString(16);
}
