import type { VNode } from "preact";
import { type Fields, Form } from "../parts/controls.tsx";
import { t } from "../text/format.ts";
import { edit } from "./edits.ts";
import type { Rule } from "./lists.ts";

export function Threshold({ rule }: { rule: Rule }): VNode {
  const path = `rules/${rule.list}`;
  const isUsual = rule.min === rule.default.min && rule.window_days === rule.default.window_days;
  const save = ({ min, days, reset }: Fields): Promise<void> =>
    reset ? edit("DELETE", path) : edit("PUT", path, { min: Number(min), window_days: Number(days) });
  return (
    <Form class="row panel" onSubmit={save}>
      <label>
        {t("At least")}
        <input name="min" type="number" min={1} defaultValue={rule.min} required />
      </label>
      <label>
        {t("Days looked at")}
        <input name="days" type="number" min={1} defaultValue={rule.window_days} required />
      </label>
      <button type="submit" class="primary">
        {t("Save")}
      </button>
      {!isUsual && (
        <button type="submit" name="reset" value="yes" formNoValidate>
          {t("Restore the default")}
        </button>
      )}
    </Form>
  );
}
