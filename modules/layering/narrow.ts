// Steps that look at one row at a time. They keep no state.
import type { FilterNode, Picks, Row } from "../model/mod.ts";
import {
  type Change,
  type Environment,
  emit,
  type Finder,
  generate,
  objectSource,
  pickSources,
  sameIn,
} from "../rows/mod.ts";

export interface NarrowStep {
  run(changes: readonly Change[]): readonly Change[];
  /** This step's rows, given its input's. */
  finder(findInput: Finder): Finder;
}

/** A row that starts or stops passing becomes an insert or a delete. */
export function filterStep({ test }: FilterNode, { calendar, fault }: Environment): NarrowStep {
  const passing = (row: Row): Row | null => {
    try {
      return test(row, calendar) ? row : null;
    } catch (error) {
      fault(`Cannot filter a row: ${error}`, row);
      return null;
    }
  };
  return mapRows(passing, () => false);
}

/** An update of none of the selected columns is dropped. */
export function selectStep(picks: Picks, environment: Environment): NarrowStep {
  const { sources, scope } = pickSources(picks, environment, "row");
  const names = Object.keys(picks);
  return mapRows(
    generate(`(row) => ${objectSource(names, (name) => `${sources[name]}`)}`, scope),
    sameIn(names),
  );
}

function mapRows(map: (row: Row) => Row | null, same: (a: Row, b: Row) => boolean): NarrowStep {
  // Generated, so that each step's own function is inlined in its loop.
  const run = generate<NarrowStep["run"]>(
    `(changes) => {
      const mapped = [];
      for (const { before, after } of changes) emit(mapped, before && map(before), after && map(after), same);
      return mapped;
    }`,
    { emit, map, same },
  );
  return {
    run,
    finder: (findInput) => async (keys) => (await findInput(keys)).map((row) => row && map(row)),
  };
}
