import type { VNode } from "preact";
import { change, route } from "../client/route.ts";
import type { Cube, Meta, PageProps } from "../client/shapes.ts";
import { Empty, PageHead } from "../parts/card.tsx";
import { t } from "../text/format.ts";
import { isShop } from "../text/model.ts";
import { Builder } from "./builder.tsx";
import { firstQuery, keysOf, type Query } from "./query.ts";
import { Results } from "./results.tsx";

export interface Exploring {
  readonly meta: Meta;
  readonly cube: Cube;
  readonly query: Query;
  ask(query: Query): void;
}

export function Explore({ meta }: PageProps): VNode {
  const [usual] = meta.cubes;
  if (!usual) return <Empty>{t("This model has no cubes")}</Empty>;
  const { query: json, cube: chosen } = route.value.params;
  const query: Query = json ? JSON.parse(json) : firstQuery(usual, isShop(meta) ? "today" : undefined);
  const [member = chosen] = [...(query.measures ?? []), ...keysOf(query)];
  const cube = meta.cubes.find(({ name }) => name === member?.split(".")[0]) ?? usual;
  // The cube is named too, for the moment when no member is left to tell it by.
  const ask = (next: Query): void =>
    change({ query: JSON.stringify(next), cube: next.measures?.length ? undefined : cube.name });
  const exploring = { meta, cube, query, ask };
  return (
    <>
      <PageHead
        title={t("Explore")}
        note={t("Ask any cube. The address of this page holds the question, so you can share it.")}
      />
      <Builder {...exploring} />
      <Results {...exploring} />
    </>
  );
}
