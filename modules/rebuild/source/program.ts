// The files that declare a model, as top-level statements that refer to each other.
import { readFileSync } from "node:fs";
import { type Imported, locate } from "./locate.ts";
import { nameOf, namesIn, nodesIn, type Syntax, statementsIn } from "./syntax.ts";

export interface Statement {
  readonly syntax: Syntax;
  readonly file: SourceFile;
}

/** A name in another file. `*` is all of them. */
interface Link {
  readonly from: SourceFile;
  readonly name: string;
}

const CODE = /\.[cm]?[jt]sx?$/;

export class SourceFile {
  readonly statements: Statement[] = [];
  /** Those that declare nothing, and so are there to change something. */
  readonly effects: Statement[] = [];
  readonly #declared = new Map<string, Statement | Link>();
  /** A text is a name in this file. */
  readonly #exported = new Map<string, string | Link>();
  readonly #passedOn: SourceFile[] = [];
  /** What stands for all that a file exports, if it is not read as code. */
  #whole: Statement | null = null;

  constructor(
    readonly place: Imported,
    private readonly program: Program,
  ) {}

  read(): void {
    const { path, identity } = this.place;
    const text = identity ?? readFileSync(path, "utf8");
    if (identity === undefined && CODE.test(path))
      for (const syntax of statementsIn(text, path)) this.#add(syntax);
    else this.#whole = this.#statementOf({ type: "Opaque", value: text });
  }

  /** What some code of this file refers to. A local name that hides a top-level one counts as that. */
  referredToBy(syntax: Syntax): Statement[] {
    const loaded = nodesIn(syntax).flatMap((node) => {
      const [specifier] = node.callee?.name === "require" ? (node.arguments ?? []) : [node.source];
      return specifier?.type === "StringLiteral" ? this.#fileOf(specifier).#exports("*", []) : [];
    });
    return [...new Set([...namesIn(syntax).flatMap((name) => this.#named(name, [])), ...loaded])];
  }

  /** The function of Freshet's own that a node calls, if it does. */
  freshetCallIn({ callee }: Syntax): string | null {
    const link = this.#declared.get(callee?.name ?? "");
    return link && "from" in link && link.from.place.isFreshet ? link.name : null;
  }

  #named(name: string, passed: readonly SourceFile[]): Statement[] {
    const found = this.#declared.get(name);
    if (!found) return [];
    return "from" in found ? found.from.#exports(found.name, passed) : [found];
  }

  /** Files may pass on each other's exports in a circle. */
  #exports(name: string, passed: readonly SourceFile[]): Statement[] {
    if (this.#whole) return [this.#whole];
    if (passed.includes(this)) return [];
    const way = [...passed, this];
    const follow = (own: string | Link): Statement[] =>
      typeof own === "string" ? this.#named(own, way) : own.from.#exports(own.name, way);
    const own = this.#exported.get(name);
    if (own) return follow(own);
    const all = name === "*" ? [...this.#exported.values()].flatMap(follow) : [];
    return [...all, ...this.#passedOn.flatMap((file) => file.#exports(name, way))];
  }

  #add(syntax: Syntax): void {
    const { type, source, declaration, specifiers = [] } = syntax;
    if (syntax.importKind === "type" || syntax.exportKind === "type") return;
    const from = source && this.#fileOf(source);
    if (type === "ExportAllDeclaration" && from) this.#passedOn.push(from);
    for (const { type: kind, local, imported, exported } of specifiers) {
      const whole = kind.includes("Namespace") ? "*" : kind.includes("Default") ? "default" : null;
      const link = from && { from, name: whole ?? nameOf(imported ?? local) };
      if (exported) this.#exported.set(nameOf(exported), link ?? nameOf(local));
      else if (link) this.#declared.set(nameOf(local), link);
    }
    if (type === "ImportDeclaration" || (type.startsWith("Export") && !declaration)) return;

    const statement = this.#statementOf(declaration ?? syntax);
    const { declarations = [statement.syntax] } = statement.syntax;
    const names = declarations.flatMap(({ id }) => (id ? namesIn(id) : []));
    const isDefault = type === "ExportDefaultDeclaration";
    for (const name of isDefault ? [...names, "default"] : names) {
      this.#declared.set(name, statement);
      if (declaration) this.#exported.set(name, name);
    }
    if (!declaration && names.length === 0) this.effects.push(statement);
  }

  #statementOf(syntax: Syntax): Statement {
    const statement = { syntax, file: this };
    this.statements.push(statement);
    return statement;
  }

  #fileOf(specifier: Syntax): SourceFile {
    return this.program.file(locate(String(specifier.value), this.place.path));
  }
}

export class Program {
  readonly #files = new Map<string, SourceFile>();
  readonly #references = new Map<Statement, Statement[]>();

  constructor(entries: readonly string[]) {
    for (const path of entries) this.file({ path });
    // Finds the files that are imported at run time, too.
    for (const file of this.#files.values())
      for (const statement of file.statements) this.referredToBy(statement);
  }

  get files(): SourceFile[] {
    return [...this.#files.values()];
  }

  file(place: Imported): SourceFile {
    const known = this.#files.get(place.path);
    if (known) return known;
    const file = new SourceFile(place, this);
    this.#files.set(place.path, file);
    file.read();
    return file;
  }

  referredToBy(statement: Statement): Statement[] {
    return this.#references.getOrInsertComputed(statement, () =>
      statement.file.referredToBy(statement.syntax),
    );
  }

  /** These statements and all that they rest on, in an order that follows from the code alone. */
  closureOf(roots: readonly Statement[], enters = (_: Statement): boolean => true): Set<Statement> {
    const reached = new Set(roots);
    for (const statement of reached)
      for (const next of this.referredToBy(statement)) if (enters(next)) reached.add(next);
    return reached;
  }
}
