// Just enough of SQL's spelling to find the names in a statement.

type Token = { readonly kind: "word" | "quoted" | "sign"; readonly text: string } | Group;
/** What a pair of parentheses holds. */
type Group = { readonly kind: "group"; readonly text: ""; readonly tokens: Token[] };

/** A comment that begins with ! or M! is run, so only its ends are passed over. */
const SKIPPED = String.raw`\s+|/\*M?!\d*|\*/|/\*.*?\*/|(?:#|--\s)[^\n]*`;
const quotedBy = (mark: string): string => String.raw`(?:${mark}[^${mark}\\]*(?:\\.[^${mark}\\]*)*${mark})+`;
const QUOTED = `(?:\`[^\`]*\`)+|${quotedBy("'")}|${quotedBy('"')}`;
const TOKEN = new RegExp(String.raw`${SKIPPED}|(${QUOTED})|([\w$\u0080-\uffff]+)|(.)`, "gs");

const ESCAPES: Record<string, string> = { 0: "\0", b: "\b", n: "\n", r: "\r", t: "\t", Z: "\x1a" };

/** A statement is not as expected. */
export class Unreadable extends Error {}

/** A statement or a part of one, read from the front. Keywords are given in lower case. */
export class Tokens {
  #at = 0;

  private constructor(private readonly tokens: readonly Token[]) {}

  static of(statement: string): Tokens {
    const open: Token[][] = [[]];
    for (const [, quoted, word, sign] of statement.matchAll(TOKEN)) {
      const into = open.at(-1) ?? [];
      if (quoted) into.push({ kind: "quoted", text: unquote(quoted) });
      else if (word) into.push({ kind: "word", text: word });
      else if (sign === "(") {
        const tokens: Token[] = [];
        into.push({ kind: "group", text: "", tokens });
        open.push(tokens);
      } else if (sign === ")" && open.length > 1) open.pop();
      else if (sign) into.push({ kind: "sign", text: sign });
    }
    return new Tokens(open[0] ?? []);
  }

  get isDone(): boolean {
    return this.#at >= this.tokens.length;
  }

  /** Passes these words or signs if they come next, in this order. */
  accept(phrase: string): boolean {
    const words = phrase.split(" ");
    const found = words.every((word, ahead) => {
      const token = this.tokens[this.#at + ahead];
      return token?.kind !== "quoted" && token?.text.toLowerCase() === word;
    });
    if (found) this.#at += words.length;
    return found;
  }

  acceptAny(...phrases: string[]): boolean {
    return phrases.some((phrase) => this.accept(phrase));
  }

  /** Passes everything up to and including this phrase, or to the end. */
  seek(phrase: string): boolean {
    for (; !this.isDone; this.skip()) if (this.accept(phrase)) return true;
    return false;
  }

  skip(): void {
    this.#at++;
  }

  /** The next name, number or string. */
  text(): string {
    const token = this.tokens[this.#at++];
    if (token?.kind !== "word" && token?.kind !== "quoted") throw new Unreadable();
    return token.text;
  }

  /** The inside of the parentheses that come next, if any do. */
  group(): Tokens | null {
    const token = this.tokens[this.#at];
    if (token?.kind !== "group") return null;
    this.skip();
    return new Tokens(token.tokens);
  }

  /** What is left, cut at its commas. */
  parts(): Tokens[] {
    const parts: Token[][] = [[]];
    for (const token of this.tokens.slice(this.#at)) {
      if (token.kind === "sign" && token.text === ",") parts.push([]);
      else parts.at(-1)?.push(token);
    }
    return parts.map((tokens) => new Tokens(tokens));
  }

  /** What is left, to be read apart from this. */
  rest(): Tokens {
    return new Tokens(this.tokens.slice(this.#at));
  }

  /** Every word and quoted text that is left, at any depth. */
  texts(): string[] {
    const textsOf = (token: Token): string[] =>
      token.kind === "group" ? token.tokens.flatMap(textsOf) : [token.text];
    return this.tokens.slice(this.#at).flatMap(textsOf);
  }
}

function unquote(quoted: string): string {
  const [mark, inside] = [quoted[0] ?? "", quoted.slice(1, -1)];
  if (mark === "`") return inside.replaceAll("``", "`");
  return inside.replace(/\\(.)|''|""/gs, (match, escaped?: string) =>
    escaped ? (ESCAPES[escaped] ?? escaped) : match.replace(mark + mark, mark),
  );
}
