import { expect, test } from "bun:test";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";
import { differences } from "./comparison.ts";
import { DISORDERS, inBatches, post, settle, withQueuesInOrder, withRepeats } from "./delivery.ts";
import { DIALECTS } from "./dialects.ts";
import { randomFrom, seeds } from "./random.ts";
import { randomShop } from "./shop.ts";

const disorders = Object.entries(DISORDERS);

// The two counts share no factor, so consecutive seeds go through every pairing.
for (const seed of seeds(12)) {
  const dialect = DIALECTS[seed % DIALECTS.length];
  const [manner, disorder] = disorders[seed % disorders.length];

  test(`every answer equals batch SQL when ${dialect.name} arrives ${manner} (SEED=${seed})`, async () => {
    const random = randomFrom(seed);
    const shop = randomShop(random, dialect);
    const disordered = withQueuesInOrder(disorder(random, shop.parcels));
    const parcels = withRepeats(random, disordered, random.pick([0, 0.1, 0.5]));
    const batches = inBatches(random, parcels, random.pick([40, 100, 600]));
    const reopenAt = random.between(0, batches.length);
    const lives = random.chance(0.4) ? [batches.slice(0, reopenAt), batches.slice(reopenAt)] : [batches];

    using folder = scratchFolder();
    for (const life of lives) {
      const cache = random.chance(0.3) && { FRESHET_STATE_CACHE_MB: "0" };
      await using warehouse = await openWarehouse({ FRESHET_DATA_DIR: folder.path, ...cache });
      for (const batch of life) {
        const reply = await post(warehouse, batch, random.chance(0.5));
        expect(await reply.json()).toMatchObject({ rejected: 0, errors: [] });
      }
      if (life !== lives.at(-1)) continue;
      await settle(warehouse);
      expect(await differences(warehouse, shop, random)).toEqual([]);
    }
  });
}
