// Names reach generated code, SQL and index names. A source's own stay text, and those made from them are plain.
import { fieldName } from "../ingestion/mod.ts";

export const CUBE_NAME = /^[a-z][a-z0-9_]{0,47}$/;
const COLUMN_LENGTH_MAX = 56;

/** Two spellings of one field have the same, as a CSV's header is logged in snake case. */
export const snakeCase = (name: string): string => fieldName(name) || name;

/** A plain name for a column, which is none of those `taken`. `position` names one that has no Latin letters. */
export function columnName(wanted: string, position: number, taken: (name: string) => boolean): string {
  const latin = fieldName(
    wanted
      .normalize("NFKD")
      .replaceAll(/\p{M}/gu, "")
      .replaceAll(/[^ -~]/g, " "),
  );
  const plain = (/^[a-z]/.test(latin) ? latin : `column_${latin || position}`).slice(0, COLUMN_LENGTH_MAX);
  let name = plain;
  for (let count = 1; taken(name) || name in Object.prototype; count++)
    name = count === 1 ? `${plain}_value` : `${plain}_${count}`;
  return name;
}
