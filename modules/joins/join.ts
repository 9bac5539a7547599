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
  RowEdits,
  rowPacking,
  sameIn,
} from "../rows/mod.ts";
import { type Cell, editsByCell, keysOf, type Space, type State } from "../state/mod.ts";

interface Sides {
  readonly left: Row[];
  readonly right: Row[];
}

/** A key that the batch touches. */
interface Opened {
  readonly before: Sides;
  /** With the batch's changes. */
  readonly right: Row[];
  readonly leftEdits: RowEdits;
  eventKeys?: Set<string | null>;
}

const EMPTY: Sides = { left: [], right: [] };

type Combine = (left: Row, right: readonly Row[]) => Row | null;

const waitingIn = ({ left, right }: Sides): number => (right.length === 0 ? left.length : 0);

export class Join {
  readonly #keys: Space<Sides>;
  readonly #counts: { waiting: number };
  readonly #narrowRight: NarrowStep;
  readonly #leftKey: KeyOf;
  readonly #rightKey: KeyOf;
  readonly #leftOwnKey: KeyOf;
  readonly #rightOwnKey: KeyOf;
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
    this.#leftOwnKey = ownKey;
    this.#rightOwnKey = keyOf(other.key);
    this.#rightOrder = orderBy(other.columns, other.key);
    this.#combine = combiner(node, environment);
    this.#same = sameIn(Object.keys(node.columns));
  }

  /** How many rows on the left have no partner yet. */
  get waiting(): number {
    return this.#counts.waiting;
  }

  async run(leftChanges: readonly Change[], allRightChanges: readonly Change[]): Promise<Change[]> {
    const rightEdits = await editsByCell(this.#keys, this.#narrowRight(allRightChanges), [this.#rightKey]);
    const cells = await this.#keys.fetch(keysOf(leftChanges, this.#leftKey));
    const opened = new Map<Cell<Sides>, Opened>();
    const open = (cell: Cell<Sides>): Opened =>
      opened.getOrInsertComputed(cell, () => {
        const before = cell.value ?? EMPTY;
        const right = rightEdits.get(cell)?.applyTo(before.right, this.#rightOwnKey).sort(this.#rightOrder);
        return { before, right: right ?? before.right, leftEdits: new RowEdits() };
      });
    for (const cell of rightEdits.keys()) open(cell);

    const output: Change[] = [];
    leftChanges.forEach(({ before, after }, at) => {
      const [from, to] = [cells[2 * at], cells[2 * at + 1]].map((cell) => cell && open(cell));
      if (to && after && this.node.input.events && this.#repeats(to, after)) return;
      if (before) from?.leftEdits.removed.push(before);
      if (after) to?.leftEdits.added.push(after);
      const was = before && this.#combine(before, from?.before.right ?? []);
      emit(output, was, after && this.#combine(after, to?.right ?? []), this.#same);
    });

    for (const [cell, { before, right, leftEdits }] of opened) {
      const left = leftEdits.isEmpty ? before.left : leftEdits.applyTo(before.left, this.#leftOwnKey);
      this.#counts.waiting += waitingIn({ left, right }) - waitingIn(before);
      this.#keys.set(cell, left.length + right.length > 0 ? { left, right } : undefined);
      if (right === before.right || before.left.length === 0) continue;
      const emitted = new Set(leftEdits.added);
      for (const row of left) {
        if (!emitted.has(row))
          emit(output, this.#combine(row, before.right), this.#combine(row, right), this.#same);
      }
    }
    return output;
  }

  #repeats(opened: Opened, event: Row): boolean {
    opened.eventKeys ??= new Set(opened.before.left.map(this.#leftOwnKey));
    return opened.eventKeys.size === opened.eventKeys.add(this.#leftOwnKey(event)).size;
  }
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
