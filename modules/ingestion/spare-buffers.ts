// Fresh memory costs a page fault for every few records, so the buffers that they pass through are used again.
import { Buffer } from "node:buffer";

const SPARE_BYTES = { min: 2 ** 16, max: 8 * 2 ** 20 };
const SPARES_MAX = 8;

const spares: Buffer[] = [];
let sparesMade = 0;

/** Nothing may refer to its bytes once it is disposed of. */
export interface Loan extends Disposable {
  readonly buffer: Buffer;
}

/** A buffer of this length, with whatever it last held. */
export function borrowBuffer(bytes: number): Loan {
  const suits = bytes >= SPARE_BYTES.min && bytes <= SPARE_BYTES.max;
  if (suits && spares.length === 0 && sparesMade < SPARES_MAX) {
    spares.push(Buffer.allocUnsafeSlow(SPARE_BYTES.max));
    sparesMade++;
  }
  const spare = suits && spares.pop();
  if (!spare) return { buffer: Buffer.allocUnsafe(bytes), [Symbol.dispose]: () => {} };
  return {
    buffer: spare.subarray(0, bytes),
    [Symbol.dispose]: () => void spares.push(spare),
  };
}
