// Whose figures a batch may have changed.
import type { Cube, Model, RiskList } from "../model/mod.ts";
import type { Bulletin, DeliveryListener } from "../runtime/mod.ts";
import { cubeOf, listsAbout } from "./lists.ts";

export const SUBJECTS = "risk";

export interface SubjectColumn {
  readonly name: string;
  readonly table: string;
  readonly column: string;
}

/** Null for anybody. */
export type Subjects = readonly string[] | null;
export type SubjectsNote = readonly [column: string, subjects: Subjects];

export function subjectColumnOf({ subject }: RiskList, { table, dimensions }: Cube): SubjectColumn {
  const column = dimensions[subject] as string;
  return { name: `${table.name}.${column}`, table: table.name, column };
}

/** Those that verdicts rest on, each once. */
export function subjectColumnsOf({ risk, cubes }: Model): SubjectColumn[] {
  const all = (risk ? listsAbout(risk) : []).map((list) =>
    subjectColumnOf(list, cubeOf(list, cubes) as Cube),
  );
  return [...new Map(all.map((column) => [column.name, column])).values()];
}

export function subjectsIn(
  tables: Parameters<DeliveryListener>[0],
  { table, column }: SubjectColumn,
): Subjects {
  const changes = tables.flatMap((its) => (its.table.name === table ? its.changes : []));
  const subjects = new Set(
    changes.flatMap(({ before, after }) => [before, after]).map((row) => (row ? row[column] : null)),
  );
  subjects.delete(null);
  // A row's earlier image lacks what lookups add, so it could be anybody's.
  return subjects.has(undefined) ? null : [...subjects].map(String);
}

/** In a group any process may be keeping tallies, so each tells the others of its batches. */
export function subjectPoster(model: Model, bulletin: Bulletin): DeliveryListener {
  const columns = subjectColumnsOf(model);
  return (tables) => {
    for (const column of columns) {
      const subjects = subjectsIn(tables, column);
      if (subjects?.length !== 0) bulletin.post(SUBJECTS, [column.name, subjects] satisfies SubjectsNote);
    }
  };
}
