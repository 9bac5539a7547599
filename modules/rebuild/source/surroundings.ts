// What code may read as it runs, as far as its text names that.
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { hashText } from "../../rows/mod.ts";
import type { Statement } from "./program.ts";
import { nameOf, nodesIn, type Syntax } from "./syntax.ts";

const READS_A_FILE = /^(read(Text)?File(Sync)?|file)$/;
const FILE_NAME = /\.\w+$/;

/** The values of the environment's variables that a statement may read. `text` is its syntax as JSON. */
export function variablesIn(text: string): (string | undefined)[] {
  if (!text.includes('"name":"env"')) return [];
  const words = Array.from(text.matchAll(/"(?:name|value)":"(\w+)"/g), ([, word = ""]) => word);
  return words.filter((word) => Object.hasOwn(process.env, word)).map((word) => process.env[word]);
}

export function readsFiles({ syntax }: Statement): boolean {
  return nodesIn(syntax).some(({ callee }) => callee && READS_A_FILE.test(nameOf(callee.property ?? callee)));
}

/** A hash of each file that a statement names, beside its own file or in the working folder. */
export function filesNamedIn({ syntax, file }: Statement): string[] {
  const homes = [dirname(file.place.path), "."];
  return nodesIn(syntax)
    .map(textOf)
    .filter((text) => FILE_NAME.test(text))
    .flatMap(
      (name) => homes.flatMap((home) => [resolve(home, name), resolve(home, `./${name}`)]).find(isFile) ?? [],
    )
    .map((path) => hashText(readFileSync(path, "latin1")).toString(16));
}

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();

function textOf({ type, value }: Syntax): string {
  if (type === "TemplateElement") return (value as { raw: string }).raw;
  return type === "StringLiteral" ? String(value) : "";
}
