// Names reach generated code, SQL and index names. A source's own stay text, and those made from them are plain.
import { fieldName } from "../ingestion/mod.ts";

export const CUBE_NAME = /^[a-z][a-z0-9_]{0,47}$/;
const COLUMN_LENGTH_MAX = 56;

/** Two spellings of one field have the same, as a CSV's header is logged in snake case. */
export const snakeCase = (name: string): string => fieldName(name) || name;

const nameTest =
  (pattern: RegExp) =>
  (field: string): boolean =>
    pattern.test(snakeCase(field));

export const isIdName = nameTest(
  /(^|_)(id|no|number|code|status|type|key|sku|uuid|zip|postcode|plz)$|((?<!(^|_)i)nr|nummer)$|\p{sc=Han}id$|[号號]$|[编代]码$|邮编$/u,
);
export const isMoneyName = nameTest(
  /(^|_)(amount|price|total|fee|cost|balance|discount|tax|revenue)(_|$)|[额額价價费費]/,
);
export const isTimeName = nameTest(
  /(^|_)(time|at|ts|timestamp|date|datetime|day|birthday)$|(日期|时间|時間)$/,
);

/** A plain name, which is none of those `taken`. One that has no Latin letters is named by its `kind` and `position`. */
export function columnName(
  wanted: string,
  position: number,
  taken: (name: string) => boolean,
  kind = "column",
): string {
  const latin = fieldName(
    wanted
      .normalize("NFKD")
      .replaceAll(/\p{M}/gu, "")
      .replaceAll(/[^ -~]/g, " "),
  );
  const plain = (/^[a-z]/.test(latin) ? latin : `${kind}_${latin || position}`).slice(0, COLUMN_LENGTH_MAX);
  let name = plain;
  for (let count = 1; taken(name) || name in Object.prototype; count++)
    name = count === 1 ? `${plain}_value` : `${plain}_${count}`;
  return name;
}
