import type { Step } from "../layering/mod.ts";
import type { Row } from "../model/mod.ts";
import { listPacking, type Packing, rowPacking } from "../rows/mod.ts";

const OPERATIONS = ["snapshot", "insert", "update", "delete"] as const;

type Packed = [
  operation: 0 | 1 | 2 | 3,
  timeMs: number,
  image: unknown,
  old: unknown,
  position: Step["position"],
  xid: number | null,
  xoffset: number | null,
  leaves: bigint | null,
  enters: bigint | null,
  sentMs: number | null,
  untimed: boolean,
];

export const ledgerPacking = (columns: readonly string[]): Packing<Step[]> =>
  listPacking(stepPacking(columns));

export function stepPacking(columns: readonly string[]): Packing<Step> {
  const images = rowPacking(columns);
  return {
    pack: (step) => [
      OPERATIONS.indexOf(step.operation),
      step.timeMs,
      images.pack(step.image as Row),
      step.old && images.pack(step.old as Row),
      step.position,
      step.xid,
      step.xoffset,
      step.leaves,
      step.enters,
      step.sentMs,
      step.untimed,
    ],
    unpack: (packed) => {
      const [operation, timeMs, image, old, position, xid, xoffset, leaves, enters, sentMs, untimed] =
        packed as Packed;
      return {
        operation: OPERATIONS[operation],
        timeMs,
        image: images.unpack(image),
        old: old === null ? null : images.unpack(old),
        position,
        xid,
        xoffset,
        leaves,
        enters,
        sentMs,
        untimed,
      };
    },
  };
}
