// Joins two streams, giving at most one row for each row on the left.
// Emits: a change whenever either side's change revises a joined row.
// Keeps: both sides' rows by join key, for good, so that no partner is ever too late.
// Frees: a key once both sides' rows are deleted.
import { type NarrowStep, selectStep } from "../layering/mod.ts";
import { type JoinNode, keeping, type Row } from "../model/mod.ts";
import type { Change, Environment, KeyOf, Packing, RowOrder, SameRow } from "../rows/mod.ts";
import {
  columnsRead,
  emit,
  generate,
  keyOf,
  listPacking,
  objectSource,
  orderBy,
  pickSources,
  rowPacking,
  sameIn,
} from "../rows/mod.ts";
import type { Cell, Space, State } from "../state/mod.ts";

interface Sides {
  left: Row[];
  right: Row[];
}

/** A key as the batch found it. */
interface Opened {
  readonly sides: Sides;
  readonly rightBefore: readonly Row[];
  readonly waitingBefore: number;
}

type Combine = (left: Row, right: readonly Row[]) => Row | null;

const waitingIn = ({ left, right }: Sides): number => (right.length === 0 ? left.length : 0);

export class Join {
  readonly #keys: Space<Sides>;
  readonly #counts: { waiting: number };
  readonly #narrowRight: NarrowStep;
  readonly #leftKey: KeyOf;
  readonly #rightKey: KeyOf;
  readonly #sameLeftRow: SameRow;
  readonly #rightOrder: RowOrder;
  readonly #combine: Combine;
  readonly #same: SameRow;

  constructor(
    readonly node: JoinNode,
    name: string,
    state: State,
    environment: Environment,
  ) {
    const { input, other } = node;
    const rightColumns = [...new Set([...other.key, ...node.otherOn, ...columnsRead(node.take, other)])];
    const [joinKey, ownKey] = [keyOf(node.on), keyOf(input.key)];
    this.#keys = state.space(name, sidesPacking(Object.keys(input.columns), rightColumns));
    this.#counts = state.note(name, { waiting: 0 });
    this.#narrowRight = selectStep(keeping(rightColumns), environment);
    // An event with nothing to join on is still kept, by itself, so that its repeat is known.
    this.#leftKey = input.events ? (row) => joinKey(row) ?? `\0${ownKey(row)}` : joinKey;
    this.#rightKey = keyOf(node.otherOn);
    this.#sameLeftRow = sameIn(input.key);
    this.#rightOrder = orderBy(other.columns, other.key);
    this.#combine = combiner(node, environment);
    this.#same = sameIn(Object.keys(node.columns));
  }

  /** How many rows on the left have no partner yet. */
  get waiting(): number {
    return this.#counts.waiting;
  }

  async run(leftChanges: readonly Change[], allRightChanges: readonly Change[]): Promise<Change[]> {
    const rightChanges = this.#narrowRight(allRightChanges);
    const cells = await this.#keys.fetch([
      ...keysOf(rightChanges, this.#rightKey),
      ...keysOf(leftChanges, this.#leftKey),
    ]);
    const opened = new Map<Cell<Sides>, Opened>();
    let next = 0;
    const openNext = (): Opened | undefined => {
      const cell = cells[next++];
      return cell ? opened.getOrInsertComputed(cell, open) : undefined;
    };

    for (const { before, after } of rightChanges) {
      const [from, to] = [openNext()?.sides, openNext()?.sides];
      if (from && before) from.right = this.#without(from.right, before);
      if (to && after) to.right = [...this.#without(to.right, after), after].sort(this.#rightOrder);
    }

    const output: Change[] = [];
    const emitted = new Set<Row>();
    for (const { before, after } of leftChanges) {
      const [from, to] = [openNext(), openNext()];
      if (after && this.node.input.events && to?.sides.left.some((row) => this.#sameLeftRow(row, after)))
        continue;
      if (from && before) from.sides.left = from.sides.left.filter((row) => !this.#sameLeftRow(row, before));
      if (after) {
        to?.sides.left.push(after);
        emitted.add(after);
      }
      const was = before && this.#combine(before, from?.rightBefore ?? []);
      emit(output, was, after && this.#combine(after, to?.sides.right ?? []), this.#same);
    }

    for (const [cell, { sides, rightBefore, waitingBefore }] of opened) {
      this.#counts.waiting += waitingIn(sides) - waitingBefore;
      this.#keys.set(cell, sides.left.length + sides.right.length > 0 ? sides : undefined);
      if (sides.right === rightBefore) continue;
      for (const row of sides.left) {
        if (!emitted.has(row))
          emit(output, this.#combine(row, rightBefore), this.#combine(row, sides.right), this.#same);
      }
    }
    return output;
  }

  #without(rows: readonly Row[], unwanted: Row): Row[] {
    return rows.filter((row) => this.#rightOrder(row, unwanted) !== 0);
  }
}

function open(cell: Cell<Sides>): Opened {
  const sides = cell.value ?? { left: [], right: [] };
  return { sides, rightBefore: sides.right, waitingBefore: waitingIn(sides) };
}

/** The key before and the key after, for each change in turn. */
function keysOf(changes: readonly Change[], key: KeyOf): (string | null)[] {
  const keys: (string | null)[] = [];
  for (const { before, after } of changes) keys.push(before && key(before), after && key(after));
  return keys;
}

function combiner({ mode, columns, take }: JoinNode, environment: Environment): Combine {
  const { sources, scope } = pickSources(take, environment, "right", "left");
  const row = (taken: (source: string) => string): string =>
    objectSource(Object.keys(columns), (name) => (sources[name] ? taken(sources[name]) : `left.${name}`));
  const joined = row((source) => source);
  if (mode === "gather") return generate(`(left, right) => ${joined}`, scope);
  const alone = mode === "inner" ? "null" : row(() => "null");
  return generate(`(left, rights, right = rights[0]) => right === undefined ? ${alone} : ${joined}`, scope);
}

function sidesPacking(leftColumns: readonly string[], rightColumns: readonly string[]): Packing<Sides> {
  const [left, right] = [listPacking(rowPacking(leftColumns)), listPacking(rowPacking(rightColumns))];
  return {
    pack: (sides) => [left.pack(sides.left), right.pack(sides.right)],
    unpack: (packed) => {
      const [lefts, rights] = packed as unknown[];
      return { left: left.unpack(lefts), right: right.unpack(rights) };
    },
  };
}
