import { Buffer } from "node:buffer";
import { TextDecoder } from "node:util";
import { BadBody } from "./body.ts";
import { howToSet } from "./options.ts";

export type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

const BYTE_ORDER_MARKS = { efbbbf: "utf-8", fffe: "utf-16le", feff: "utf-16be" };

/** A byte order mark says more than any option. */
export function encodingOf(head: Buffer, given = "utf-8"): string {
  const start = head.toString("hex", 0, 3);
  const marked = Object.entries(BYTE_ORDER_MARKS).find(([mark]) => start.startsWith(mark));
  return marked?.[1] ?? new TextDecoder(given).encoding;
}

/** The text, with every kind of line end as `\n`. Throws `BadBody` at bytes that the encoding does not have. */
export async function* textOf(chunks: Chunks, encoding: string): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  const decode = (chunk?: Buffer): string => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      const option = howToSet("encoding", "gbk, windows-1252 or the like");
      throw new BadBody(
        `Cannot read the text: it is not ${encoding.toUpperCase()}. Name its encoding with ${option}`,
      );
    }
  };
  let afterReturn = false;
  for await (const chunk of chunks) {
    const decoded = decode(chunk);
    const text: string = afterReturn && decoded.startsWith("\n") ? decoded.slice(1) : decoded;
    if (decoded !== "") afterReturn = text.endsWith("\r");
    yield text.includes("\r") ? text.replaceAll(/\r\n?/g, "\n") : text;
  }
  yield decode();
}

/** UTF-8 is passed on unchecked, since JSON is checked record by record. */
export async function* utf8Of(chunks: Chunks, encoding: string): AsyncGenerator<Buffer> {
  if (encoding === "utf-8") yield* chunks;
  else for await (const text of textOf(chunks, encoding)) yield Buffer.from(text);
}
