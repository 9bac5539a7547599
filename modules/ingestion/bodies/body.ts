import { Buffer } from "node:buffer";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { BODY_BYTES_MAX } from "../limits.ts";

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

const GZIP_MAGIC = [0x1f, 0x8b];
const UTF8_BOM = [0xef, 0xbb, 0xbf];

/** `reserve` is told the size before it is taken up, and throws to refuse it. */
export async function readBody(request: Request, reserve: (bytes: number) => void): Promise<Buffer> {
  const declared = Number(request.headers.get("Content-Length"));
  if (declared > 0 && !request.headers.has("Transfer-Encoding")) {
    reserve(declared);
    return Buffer.from(await request.arrayBuffer());
  }
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of request.body ?? []) {
    bytes += chunk.length;
    reserve(bytes);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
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
