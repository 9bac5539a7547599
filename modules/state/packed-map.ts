import { Buffer } from "node:buffer";
import { randomInt } from "node:crypto";
// This entry point leaves out the native decoder of strings, which is slower than JavaScript for short values.
import { Packr, RESET_BUFFER_MODE, REUSE_BUFFER_MODE } from "msgpackr/pack";
import { Ceilings } from "./ceilings.ts";
import type { StateWrite } from "./store.ts";

const packr = new Packr({ useRecords: false, mapsAsObjects: false });
const NIL = 0xc0;

export const unpack = (bytes: Uint8Array): unknown => packr.unpack(bytes);

/** An address is a page's number, and then these bits for a word in it. */
const WORD_BITS = 18;
const WORD_MASK = 2 ** WORD_BITS - 1;
const PAGE_WORDS_MIN = 256;
/** An entry is these words, then its key at two characters a word, then its value. */
const [CHANGE_INDEX, KEY_LENGTH, VALUE_BYTES, HEADER_WORDS] = [0, 1, 2, 3];

/** Senders choose keys, and must not be able to make them collide. */
const SEED = randomInt(2 ** 31);

interface Page {
  readonly words: Uint32Array;
  readonly chars: Uint16Array;
  readonly bytes: Buffer;
}

/**
 * Packed values by key, outside the heap. As objects, a million of them would cost the garbage collector
 * more than the operators cost. Nothing is ever removed: a new value goes after the old one.
 */
export class PackedMap {
  readonly ceilings = new Ceilings();
  bytes = 0;
  /** Open addressing, in pairs: a key's hash, and its entry's address, which is never 0. */
  #slots = new Uint32Array(32);
  #size = 0;
  readonly #pages: Page[] = [pageOf(0)];
  #usedWords = 0;
  #changedKeys: string[] = [];
  #changedAddresses: number[] = [];

  get changeCount(): number {
    return this.#changedKeys.length;
  }

  /** Undefined if the key is not here. */
  get(key: string): unknown {
    if (!this.ceilings.mayHold(key)) return undefined;
    const address = this.#slots[this.#slotOf(key, hashOf(key)) + 1] as number;
    if (address === 0) return undefined;
    const { words, bytes } = this.#pageAt(address);
    const start = valueStart(address, key);
    return packr.unpack(bytes, {
      start,
      end: start + (words[(address & WORD_MASK) + VALUE_BYTES] as number),
    });
  }

  /** Null stands for no value. `changed` is whether the store needs to hear of it. */
  set(key: string, value: unknown, changed: boolean): void {
    const hash = hashOf(key);
    const slot = this.#slotOf(key, hash);
    const earlier = this.#slots[slot + 1] as number;
    const address = this.#append(key, value);
    this.#slots[slot] = hash;
    this.#slots[slot + 1] = address;
    if (changed) this.#noteChange(key, earlier, address);
    if (earlier !== 0) return;
    this.ceilings.add(key);
    if (4 * ++this.#size > this.#slots.length) this.#grow();
  }

  /** The last value of each key that has changed since the last call. */
  takeChanges(): Omit<StateWrite, "space"> {
    const keys = this.#changedKeys;
    const values = this.#changedAddresses.map((address, at) => {
      const { words, bytes } = this.#pageAt(address);
      const start = valueStart(address, keys[at] as string);
      const length = words[(address & WORD_MASK) + VALUE_BYTES];
      return bytes[start] === NIL ? null : new Uint8Array(bytes.buffer, start, length);
    });
    [this.#changedKeys, this.#changedAddresses] = [[], []];
    return { keys, values };
  }

  #pageAt(address: number): Page {
    return this.#pages[address >>> WORD_BITS] as Page;
  }

  /** The key's own slot, or the free one where it would go. */
  #slotOf(key: string, hash: number): number {
    const slots = this.#slots;
    const mask = slots.length - 2;
    for (let slot = hash & mask; ; slot = (slot + 2) & mask) {
      const address = slots[slot + 1] as number;
      if (address === 0 || (slots[slot] === hash && this.#hasKey(address, key))) return slot;
    }
  }

  #hasKey(address: number, key: string): boolean {
    const { words, chars } = this.#pageAt(address);
    const word = address & WORD_MASK;
    if (words[word + KEY_LENGTH] !== key.length) return false;
    for (let at = 0; at < key.length; at++)
      if (chars[2 * (word + HEADER_WORDS) + at] !== key.charCodeAt(at)) return false;
    return true;
  }

  #append(key: string, value: unknown): number {
    const packed = packr.pack(value, REUSE_BUFFER_MODE | RESET_BUFFER_MODE);
    const { start, end } = packed as unknown as { start: number; end: number };
    const address = this.#allocate(HEADER_WORDS + ((key.length + 1) >> 1) + ((end - start + 3) >> 2));
    const { words, chars, bytes } = this.#pageAt(address);
    const word = address & WORD_MASK;
    words[word + KEY_LENGTH] = key.length;
    words[word + VALUE_BYTES] = end - start;
    for (let at = 0; at < key.length; at++) chars[2 * (word + HEADER_WORDS) + at] = key.charCodeAt(at);
    // Values are mostly too short to pay for a call of `copy`.
    for (let from = start, to = valueStart(address, key); from < end; )
      bytes[to++] = packed[from++] as number;
    return address;
  }

  #allocate(words: number): number {
    const { length } = (this.#pages.at(-1) as Page).words;
    if (this.#usedWords + words > length) {
      const usual = Math.min(WORD_MASK, Math.max(PAGE_WORDS_MIN, this.bytes >>> 4));
      const page = pageOf(Math.max(words, usual));
      this.#pages.push(page);
      this.#usedWords = 0;
      this.bytes += page.bytes.length;
    }
    this.#usedWords += words;
    return (this.#pages.length - 1) * 2 ** WORD_BITS + this.#usedWords - words;
  }

  #noteChange(key: string, earlier: number, address: number): void {
    let index =
      earlier === 0 ? 0 : (this.#pageAt(earlier).words[(earlier & WORD_MASK) + CHANGE_INDEX] as number);
    if (earlier === 0 || this.#changedAddresses[index] !== earlier) index = this.#changedKeys.push(key) - 1;
    this.#changedAddresses[index] = address;
    this.#pageAt(address).words[(address & WORD_MASK) + CHANGE_INDEX] = index;
  }

  #grow(): void {
    const [old, slots] = [this.#slots, new Uint32Array(2 * this.#slots.length)];
    const mask = slots.length - 2;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      let slot = (old[from] as number) & mask;
      while (slots[slot + 1] !== 0) slot = (slot + 2) & mask;
      slots[slot] = old[from] as number;
      slots[slot + 1] = old[from + 1] as number;
    }
    this.#slots = slots;
    this.bytes += old.byteLength;
  }
}

function pageOf(wordCount: number): Page {
  const words = new Uint32Array(wordCount);
  return { words, chars: new Uint16Array(words.buffer), bytes: Buffer.from(words.buffer) };
}

const valueStart = (address: number, key: string): number =>
  4 * ((address & WORD_MASK) + HEADER_WORDS + ((key.length + 1) >> 1));

function hashOf(key: string): number {
  let hash = SEED;
  for (let at = 0; at < key.length; at++) {
    hash = Math.imul(hash ^ key.charCodeAt(at), 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  return hash >>> 1;
}
