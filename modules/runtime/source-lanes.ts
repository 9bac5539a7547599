// The first stage boundary in a group: from wherever a change was read to the shard that has its row's ledger.
import { stepPacking } from "../dedup/mod.ts";
import type { BootstrapMarker } from "../ingestion/mod.ts";
import type { KeyedStep, TableInput } from "../layering/mod.ts";
import type { SourceTableSpec } from "../model/mod.ts";
import type { Lane, Shuffle } from "../shuffle/mod.ts";

export class SourceLanes {
  readonly #steps: Lane<KeyedStep>;
  readonly #markers: Lane<BootstrapMarker>;

  constructor({ columns }: SourceTableSpec, shuffle: Shuffle) {
    const { pack, unpack } = stepPacking(Object.keys(columns));
    this.#steps = shuffle.lane<KeyedStep>({
      pack: ({ key, step, movedFrom }) => [key, pack(step), movedFrom],
      unpack: (packed) => {
        const [key, step, movedFrom] = packed as [string, unknown, string | null];
        return { key, step: unpack(step), movedFrom };
      },
    });
    this.#markers = shuffle.lane({ pack: JSON.stringify, unpack: (text) => JSON.parse(text as string) });
  }

  /** A step that needs the row under its old key goes there first. */
  readonly send = (step: KeyedStep): void => this.#steps.send(step.movedFrom ?? step.key, step);

  /** Sends what this shard has read, and gives what it has been sent. */
  cross({ steps, markers }: TableInput): TableInput {
    for (const marker of markers) this.#markers.send(null, marker);
    for (const step of steps) this.send(step);
    return {
      steps: this.#steps.received().flatMap(({ items }) => items),
      markers: this.#markers.received().flatMap(({ items }) => items),
    };
  }
}
