import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { TextDecoder } from "node:util";
import { BadBody } from "./body.ts";
import { type Chunks, encodingOf, textOf, utf8Of } from "./text.ts";

const HEAD_BYTES = 4096;
const CHUNK_BYTES = 2 ** 20;
/** A zip, as .xlsx is, and the older .xls. */
const WORKBOOK = /^(504b0304|d0cf11e0)/;
const JSON_START = /^\s*(\{|\[\s*([[\]{]|$)|$)|\n\s*\{\s*"[^"]/;

/** What a body or a file holds, once inflated. It can be read more than once, and never has to be in memory whole. */
export class Contents {
  private constructor(
    private readonly read: () => Chunks,
    private readonly encoding: string,
    readonly looksLikeJson: boolean,
  ) {}

  static async open(read: () => Chunks, givenEncoding?: string): Promise<Contents> {
    let head = Buffer.alloc(0);
    for await (const chunk of read()) {
      head = Buffer.concat([head, chunk.subarray(0, HEAD_BYTES)]);
      if (head.length >= HEAD_BYTES) break;
    }
    if (WORKBOOK.test(head.toString("hex", 0, 4)))
      throw new BadBody("Cannot read a workbook or a zip: save the sheet as CSV, or unpack the archive");
    const encoding = encodingOf(head, givenEncoding);
    return new Contents(read, encoding, JSON_START.test(new TextDecoder(encoding).decode(head)));
  }

  /** A body that is already in memory. Other requests get their turns between its chunks. */
  static of(body: Buffer, givenEncoding?: string): Promise<Contents> {
    return Contents.open(async function* () {
      for (let at = 0; at < body.length; at += CHUNK_BYTES) {
        if (at > 0) await setImmediate();
        yield body.subarray(at, at + CHUNK_BYTES);
      }
    }, givenEncoding);
  }

  utf8(): AsyncGenerator<Buffer> {
    return utf8Of(this.read(), this.encoding);
  }

  text(): AsyncGenerator<string> {
    return textOf(this.read(), this.encoding);
  }

  /** The same for every copy. For CSV this also proves the encoding, which a wrong one could pass in some rows. */
  async digest(): Promise<string> {
    const hash = createHash("sha256");
    for await (const chunk of this.looksLikeJson ? this.utf8() : this.text()) hash.update(chunk);
    return hash.digest("hex");
  }
}
