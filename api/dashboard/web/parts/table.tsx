import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { number, t } from "../text/format.ts";
import { Empty } from "./card.tsx";

export interface Column<R> {
  readonly title: string;
  readonly numeric?: boolean;
  readonly sorted?: "ascending" | "descending";
  cell(row: R): ComponentChildren;
  onSort?(): void;
}

interface TableProps<R> {
  readonly columns: readonly Column<R>[];
  readonly rows: readonly R[];
  readonly pageSize?: number;
  readonly empty?: string;
}

export function Table<R>({ columns, rows, pageSize = 10, empty }: TableProps<R>): VNode {
  const [wanted, setWanted] = useState(0);
  if (rows.length === 0) return <Empty>{empty}</Empty>;
  const first = wanted < rows.length ? wanted : 0;
  const shown = rows.slice(first, first + pageSize);
  const classOf = ({ numeric }: Column<R>): string | undefined => (numeric ? "numeric" : undefined);
  return (
    <>
      <div class="scroller">
        <table>
          <thead>
            <tr>
              {columns.map((column, at) => (
                <th key={at} class={classOf(column)} aria-sort={column.sorted}>
                  {column.onSort ? (
                    <button type="button" onClick={column.onSort}>
                      {column.title}
                    </button>
                  ) : (
                    column.title
                  )}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((row, place) => (
              <tr key={place}>
                {columns.map((column, at) => (
                  <td key={at} class={classOf(column)}>
                    {column.cell(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {rows.length > pageSize && (
        <footer class="row pager">
          <span class="note">
            {t("{0}–{1} of {2}", number(first + 1), number(first + shown.length), number(rows.length))}
          </span>
          <button type="button" disabled={first === 0} onClick={() => setWanted(first - pageSize)}>
            {t("Previous")}
          </button>
          <button
            type="button"
            disabled={first + pageSize >= rows.length}
            onClick={() => setWanted(first + pageSize)}
          >
            {t("Next")}
          </button>
        </footer>
      )}
    </>
  );
}
