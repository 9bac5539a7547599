// InnoDB carries out a foreign key's CASCADE or SET NULL by itself, so those changes never reach the binlog.
import type { Debt } from "../progress.ts";
import { Tokens } from "./tokens.ts";

export interface Cascade {
  readonly parent: string;
  /** The parent's columns that the child refers to. */
  readonly columns: readonly string[];
  readonly child: string;
  readonly on: "delete" | "update";
  readonly deletes: boolean;
}

/** Takes what SHOW CREATE TABLE gives. */
export function cascadesIn(child: string, definition: string): Cascade[] {
  const tokens = Tokens.of(definition);
  tokens.accept("create table");
  tokens.skip();
  return (tokens.group()?.parts() ?? []).flatMap((part) => {
    if (!part.seek("references")) return [];
    const parent = part.text();
    const columns = part
      .group()
      ?.parts()
      .map((column) => column.text());
    return (["delete", "update"] as const).flatMap((on) => {
      const cascades = part.rest().seek(`on ${on} cascade`);
      if (!columns || !(cascades || part.rest().seek(`on ${on} set null`))) return [];
      return { parent, columns, child, on, deletes: cascades && on === "delete" };
    });
  });
}

/** What each table is owed once these cascades have run, and those that they set off. */
export function debtsAfter(
  started: readonly Cascade[],
  all: readonly Cascade[],
): [table: string, debt: Debt][] {
  const run = new Set(started);
  for (const { child, deletes } of run) {
    const on = deletes ? "delete" : "update";
    for (const next of all) if (next.parent === child && next.on === on) run.add(next);
  }
  return [...run].map(({ child, deletes }) => [child, deletes ? "sweep" : "repair"]);
}
