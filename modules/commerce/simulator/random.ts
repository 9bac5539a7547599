import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import type { JumpableRandomGenerator } from "pure-rand/types/JumpableRandomGenerator";

/** Seeded draws. Two streams of one seed never overlap, so drawing from one cannot disturb the other. */
export class Random {
  readonly #bits: JumpableRandomGenerator;

  constructor(seed: number, stream: "shop" | "delivery") {
    this.#bits = xoroshiro128plus(seed);
    this.#bits.jump();
    if (stream === "delivery") this.#bits.jump();
  }

  /** From 0 up to, but never, 1. */
  fraction(): number {
    return (this.#bits.next() >>> 0) / 2 ** 32;
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  /** A whole number, both ends included. */
  between(min: number, max: number): number {
    return min + Math.floor(this.fraction() * (max - min + 1));
  }

  digits(count: number): string {
    let text = "";
    while (text.length < count) text += String(this.between(0, 99_999_999)).padStart(8, "0");
    return text.slice(0, count);
  }

  pick<T>(items: readonly T[]): T {
    return itemAt(items, this.fraction());
  }

  /** Favours the front of the list: the first quarter gets half of the picks. */
  pickPopular<T>(items: readonly T[]): T {
    return itemAt(items, this.fraction() ** 2);
  }
}

function itemAt<T>(items: readonly T[], fraction: number): T {
  const item = items[Math.floor(fraction * items.length)];
  if (item === undefined) throw new RangeError("Cannot pick from an empty list");
  return item;
}
