import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";

export const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));

/** The seeds to run: `SEED=17` pins one, and `SEEDS=500` runs the first 500. */
export function seeds(countByDefault) {
  const { SEED, SEEDS } = process.env;
  return SEED ? [Number(SEED)] : times(Number(SEEDS || countByDefault), (at) => at + 1);
}

export function randomFrom(seed) {
  const bits = xoroshiro128plus(seed);
  // Neighbouring seeds begin alike.
  bits.jump();
  const between = (least, most) => uniformInt(bits, least, most);
  return {
    between,
    chance: (share) => between(0, 999) < share * 1000,
    pick: (items) => items[between(0, items.length - 1)],
    /** Moves each item by up to `reach` places. */
    shuffle: (items, reach = 2 ** 30) =>
      items
        .map((item, at) => ({ item, place: at + between(0, reach) }))
        .sort((a, b) => a.place - b.place)
        .map(({ item }) => item),
  };
}
