import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Operator } from "../../../../modules/model/mod.ts";
import { useCall } from "../client/api.ts";
import type { Answer, Member, Meta } from "../client/shapes.ts";
import { Chip, type Fields, Form, Select } from "../parts/controls.tsx";
import { t } from "../text/format.ts";
import { type Field, fieldOf, plain } from "../text/model.ts";
import type { Exploring } from "./explore.tsx";
import { type Filter, queryPath } from "./query.ts";

const SUGGESTIONS_MAX = 100;

const OPERATORS: Record<Member["type"], readonly string[]> = {
  string: ["equals", "notEquals", "match", "contains", "notContains", "startsWith", "set", "notSet"],
  number: ["gte", "gt", "lte", "lt", "equals", "notEquals", "set", "notSet"],
  boolean: ["equals", "set", "notSet"],
  time: ["afterOrOnDate", "beforeOrOnDate", "set", "notSet"],
};

function wordsFor(operator: string): string {
  const words: Record<string, string> = {
    equals: "=",
    notEquals: "≠",
    gt: ">",
    gte: "≥",
    lt: "<",
    lte: "≤",
    afterOrOnDate: "≥",
    beforeOrOnDate: "≤",
    inDateRange: t("within"),
    match: t("has the words"),
    contains: t("contains"),
    notContains: t("does not contain"),
    startsWith: t("starts with"),
    set: t("is set"),
    notSet: t("is not set"),
  };
  return words[operator] ?? operator;
}

function describe(meta: Meta, filter: Filter): string {
  const among = (filters: readonly Filter[], word: string): string =>
    `(${filters.map((own) => describe(meta, own)).join(` ${word} `)})`;
  if ("and" in filter) return among(filter.and, t("and"));
  if ("or" in filter) return among(filter.or, t("or"));
  const values = [...new Set(filter.values)].map(plain).join(", ");
  return `${fieldOf(meta, filter.member).title} ${wordsFor(filter.operator)} ${values}`.trim();
}

export function Filters({ meta, cube, query, ask }: Exploring): VNode {
  const [member, setMember] = useState("");
  const { filters = [] } = query;
  const members = [...cube.dimensions, ...(query.ungrouped ? [] : cube.measures)];
  const add = (filter: Filter): void => {
    setMember("");
    ask({ ...query, filters: [...filters, filter] });
  };
  return (
    <>
      <div class="row chips amber">
        {filters.map((filter, at) => (
          <Chip
            key={at}
            text={describe(meta, filter)}
            onRemove={() => ask({ ...query, filters: filters.toSpliced(at, 1) })}
          />
        ))}
      </div>
      <Select
        label={t("Add a filter")}
        options={[
          ["", `+ ${t("Add a filter")}`],
          ...members.map(({ name }) => [name, fieldOf(meta, name).title] as const),
        ]}
        value={member}
        onChange={setMember}
      />
      {member && <NewFilter key={member} field={fieldOf(meta, member)} onAdd={add} />}
    </>
  );
}

function NewFilter({ field, onAdd }: { field: Field; onAdd(filter: Filter): void }): VNode {
  const { name: member, type } = field;
  const [operator, setOperator] = useState(OPERATORS[type][0] as Operator);
  const needsValue = operator !== "set" && operator !== "notSet";
  const add = ({ value = "" }: Fields): void =>
    onAdd({ member, operator, values: needsValue ? [value] : undefined });
  return (
    <Form class="stack" onSubmit={add}>
      <div class="pair">
        <Select
          label={t("Operator")}
          options={OPERATORS[type].map((own) => [own, wordsFor(own)])}
          value={operator}
          onChange={(own) => setOperator(own as Operator)}
        />
        {needsValue && (
          <input
            name="value"
            type={type === "time" ? "date" : "text"}
            aria-label={t("Value")}
            placeholder={t("Value")}
            list="values"
            required
          />
        )}
      </div>
      {(type === "string" || type === "boolean") && <CommonValues member={member} />}
      <button type="submit" class="primary">
        {t("Apply")}
      </button>
    </Form>
  );
}

function CommonValues({ member }: { member: string }): VNode {
  const measures = [`${member.split(".")[0]}.count`];
  const { body } = useCall<Answer>(
    queryPath({
      dimensions: [member],
      measures,
      filters: [{ member, operator: "set" }],
      limit: SUGGESTIONS_MAX,
    }),
  );
  return (
    <datalist id="values">
      {body?.data.map((row, at) => (
        <option key={at} value={String(row[member])} />
      ))}
    </datalist>
  );
}
