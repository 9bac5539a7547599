import { Buffer } from "node:buffer";

const PIECE_CHARS = 2 ** 17;
const NEWLINE = 10;

/** Documents to store in some index, as the two lines of a bulk request that each takes. */
export class Items {
  count = 0;
  readonly #pieces: Buffer[] = [];
  #text = "";

  /** The server keeps the highest version of a document, whatever order they come in. */
  add(id: string, version: number, source: string): void {
    this.count++;
    this.#text += `{"index":{"_id":${JSON.stringify(id)},"version":${version},"version_type":"external_gte"}}\n${source}\n`;
    if (this.#text.length >= PIECE_CHARS) this.encode();
  }

  /** Gives all so far, in pieces of whole items. Bytes take a fraction of the memory that joined strings do. */
  encode(): readonly Buffer[] {
    if (this.#text !== "") this.#pieces.push(Buffer.from(this.#text));
    this.#text = "";
    return this.#pieces;
  }
}

/** Each item of a request's body. */
export function* itemsIn(body: Buffer): Generator<Buffer> {
  for (let start = 0, end = 0; start < body.length; start = end) {
    end = body.indexOf(NEWLINE, body.indexOf(NEWLINE, start) + 1) + 1;
    yield body.subarray(start, end);
  }
}
