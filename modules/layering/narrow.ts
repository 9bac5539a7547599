// Steps that look at one row at a time. They keep no state.
import type { FilterNode, Picks, Row } from "../model/mod.ts";
import {
  type Change,
  type Environment,
  emit,
  generate,
  objectSource,
  pickSources,
  sameIn,
} from "../rows/mod.ts";

export type NarrowStep = (changes: readonly Change[]) => Change[];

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
  return (changes) => {
    const mapped: Change[] = [];
    for (const { before, after } of changes) emit(mapped, before && map(before), after && map(after), same);
    return mapped;
  };
}
