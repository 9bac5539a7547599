import { test } from "bun:test";
import { seeds } from "../exactness/random.ts";
import { expectAgreement } from "./agreement.ts";

test.each(seeds(2))("the kit's tables and measures equal plain SQL, with seed %d", (seed) =>
  expectAgreement(seed, 30),
);
