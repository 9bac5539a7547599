import type { VNode } from "preact";
import { useCall } from "../client/api.ts";
import { Await } from "../parts/card.tsx";
import { Code } from "../parts/controls.tsx";
import { t } from "../text/format.ts";
import type { Query } from "./query.ts";

interface Explanation {
  readonly sink: string;
  readonly queries: readonly { plan: readonly string[]; statement: string; parameters: readonly unknown[] }[];
}

export const Plan = ({ query }: { query: Query }): VNode => (
  <Await loaded={useCall<Explanation>("/v1/explain", null, query)}>
    {({ sink, queries }) =>
      queries.map(({ plan, statement, parameters }, at) => (
        <div key={at} class="stack">
          <Code text={plan.join("\n")} />
          <p class="note">
            {t("Sent to {0}", sink)} {parameters.length > 0 && <code>{JSON.stringify(parameters)}</code>}
          </p>
          <Code text={statement} />
        </div>
      ))
    }
  </Await>
);
