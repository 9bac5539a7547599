import type { VNode } from "preact";
import { useLive } from "../client/live.ts";
import type { Answer, Figures } from "../client/shapes.ts";
import { Await, Card } from "../parts/card.tsx";
import { Bar } from "../parts/ranking.tsx";
import { number, percent, t } from "../text/format.ts";

export function Funnel({ path }: { path: string }): VNode {
  const funnel = useLive<Answer<Figures>>(path);
  const { viewed = 0, carted = 0, ordered = 0, paid = 0 } = funnel.body?.data[0] ?? {};
  const steps = [
    [t("Viewed a page"), "violet", viewed, 0],
    [t("Added to cart"), "amber", carted, viewed],
    [t("Placed an order"), "blue", ordered, carted],
    [t("Paid"), "teal", paid, ordered],
  ] as const;
  return (
    <Card
      title={t("Funnel")}
      note={t("Signed-in users who took each step")}
      span={4}
      tools={viewed > 0 && <span class="badge good">{t("{0} paid", percent(paid / viewed))}</span>}
    >
      <Await loaded={funnel}>
        {() => (
          <ol class="funnel">
            {steps.map(([name, color, users, usersBefore]) => (
              <li key={color} class={color}>
                <span class="name">{name}</span>
                <span class="note">
                  {usersBefore > 0 && t("{0} of the step before", percent(users / usersBefore))}
                </span>
                <b>{number(users)}</b>
                <Bar share={users / (viewed || 1)} />
              </li>
            ))}
          </ol>
        )}
      </Await>
    </Card>
  );
}
