import type { Partition } from "./catalog.ts";
import { PARCELS } from "./subscription.ts";
import { type Batch, type Incoming, messagesIn } from "./wire/read-batch.ts";

/** A reader's place in one partition, and the batches that were fetched from there on. */
export class Cursor {
  /** The next offset to give. */
  next = 0;
  /** The next offset to fetch. */
  fetched = 0;
  batches: Batch[] = [];
  /** Of `batches`, as they came. */
  bytes = 0;
  /** The broker says that it does not have `fetched`. */
  isOutOfRange = false;
  /** The first batch's messages, and how many of them are behind. */
  #opened: { readonly messages: Incoming[]; passed: number } | null = null;

  constructor(readonly partition: Partition) {}

  seek(offset: number): void {
    if (offset === this.next) return;
    if (offset < this.next || offset > this.fetched) {
      this.#drop(this.batches.length);
      this.fetched = offset;
      this.isOutOfRange = false;
    }
    this.next = offset;
    this.#drop(this.batches.findLastIndex(({ end }) => end <= offset) + 1);
  }

  /** `asked` is where the fetch began. The cursor may have moved since. */
  add(asked: number, batches: readonly Batch[]): void {
    if (asked > this.fetched) return;
    for (const batch of batches) {
      if (batch.end <= this.fetched) continue;
      this.batches.push(batch);
      this.bytes += batch.bytes.length;
      this.fetched = batch.end;
    }
  }

  /** Moves on, to `limit` at most, past messages of about `charsMax` and any offsets that hold none. */
  take(limit: number, charsMax: number): { messages: Incoming[]; chars: number } {
    const { key, source } = this.partition;
    const messages: Incoming[] = [];
    let chars = 0;
    let finished = 0;
    for (const batch of this.batches) {
      if (this.next >= limit || chars >= charsMax) break;
      this.#opened ??= {
        messages: messagesIn(batch, key, source === PARCELS ? "bytes" : "texts"),
        passed: 0,
      };
      const opened = this.#opened;
      let message = opened.messages[opened.passed];
      for (
        ;
        message && message.line < limit && chars < charsMax;
        message = opened.messages[++opened.passed]
      ) {
        if (message.line < this.next) continue;
        messages.push(message);
        // Even a tombstone takes memory.
        chars += (message.bytes ?? message.text).length + 50;
      }
      this.next = Math.max(this.next, Math.min(limit, message?.line ?? batch.end));
      if (this.next < batch.end) break;
      this.#opened = null;
      finished++;
    }
    for (const batch of this.batches.splice(0, finished)) this.bytes -= batch.bytes.length;
    return { messages, chars };
  }

  #drop(count: number): void {
    for (const batch of this.batches.splice(0, count)) this.bytes -= batch.bytes.length;
    if (count > 0) this.#opened = null;
  }
}
