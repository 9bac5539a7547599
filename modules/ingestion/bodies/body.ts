import type { Buffer } from "node:buffer";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { unlessAborted } from "../../links/mod.ts";
import { BODY_BYTES_MAX, BODY_SILENCE_MS_MAX } from "../limits.ts";
import { borrowBuffer, type Loan } from "../spare-buffers.ts";

/** A body of which nothing can be read. */
export class BadBody extends Error {
  override readonly name = "BadBody";
}

export class BodyTooLarge extends Error {
  override readonly name = "BodyTooLarge";

  constructor() {
    super(
      `Cannot take a body of more than ${BODY_BYTES_MAX / 2 ** 20} MiB, after inflating: send it in parts`,
    );
  }
}

export class BodyStalled extends Error {
  override readonly name = "BodyStalled";

  constructor() {
    super(`No more of the body came for ${BODY_SILENCE_MS_MAX / 1000} s: send this request again`);
  }
}

const GZIP_MAGIC = [0x1f, 0x8b];
const UTF8_BOM = [0xef, 0xbb, 0xbf];

/** `reserve` is told the size so far, and throws to refuse it. A length that is only declared takes up nothing. */
export async function readBody(request: Request, reserve: (bytes: number) => void): Promise<Loan> {
  if (Number(request.headers.get("Content-Length")) > BODY_BYTES_MAX) throw new BodyTooLarge();
  if (!request.body) return borrowBuffer(0);
  const reader = request.body.getReader();
  const silence = new AbortController();
  const watchdog = setTimeout(() => silence.abort(new BodyStalled()), BODY_SILENCE_MS_MAX);
  const chunks: Uint8Array[] = [];
  try {
    for (let bytes = 0; ; watchdog.refresh()) {
      const { value } = await unlessAborted(reader.read(), silence.signal);
      if (!value) return joined(chunks, bytes);
      bytes += value.length;
      reserve(bytes);
      chunks.push(value);
    }
  } finally {
    clearTimeout(watchdog);
  }
}

function joined(chunks: readonly Uint8Array[], bytes: number): Loan {
  const loan = borrowBuffer(bytes);
  let end = 0;
  for (const chunk of chunks) {
    loan.buffer.set(chunk, end);
    end += chunk.length;
  }
  return loan;
}

export function isGzip(head: Buffer): boolean {
  return startsWith(head, GZIP_MAGIC);
}

export async function unwrap(body: Buffer): Promise<Buffer> {
  return isGzip(body) ? await inflate(body) : body;
}

export function withoutBom(utf8: Buffer): Buffer {
  return startsWith(utf8, UTF8_BOM) ? utf8.subarray(UTF8_BOM.length) : utf8;
}

function startsWith(bytes: Buffer, prefix: readonly number[]): boolean {
  return prefix.every((byte, index) => bytes[index] === byte);
}

async function inflate(body: Buffer): Promise<Buffer> {
  try {
    return await promisify(gunzip)(body, { maxOutputLength: BODY_BYTES_MAX, chunkSize: 2 ** 20 });
  } catch (error) {
    if (error instanceof RangeError) throw new BodyTooLarge();
    throw new BadBody(`Cannot inflate the body as gzip: ${(error as Error).message}`);
  }
}
