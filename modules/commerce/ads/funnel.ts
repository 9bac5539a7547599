import { type Filter, integer, report } from "../../model/mod.ts";
import { status, within } from "./figures.ts";

const STEPS = [
  { name: "viewed", cube: "page_views", users: "users" },
  { name: "carted", cube: "carts", users: "users" },
  { name: "ordered", cube: "orders", users: "buyers" },
  { name: "paid", cube: "payments", users: "payers" },
] as const;

export const funnel = report("funnel", {
  description: "Signed-in users who viewed a page, and of those who also carted, also ordered, also paid",
  params: { status },
  columns: Object.fromEntries(STEPS.map(({ name }) => [name, integer()])),
  async run(context) {
    const counts = STEPS.map(async ({ name, cube, users }, at) => {
      const filters = STEPS.slice(0, at).map(
        (earlier): Filter => ({
          member: `${cube}.user_id`,
          operator: "inQuery",
          query: within(context, earlier.cube, { dimensions: [`${earlier.cube}.user_id`] }),
        }),
      );
      const [row] = await context.ask(within(context, cube, { measures: [`${cube}.${users}`], filters }));
      return [name, row?.[users] ?? 0];
    });
    return [Object.fromEntries(await Promise.all(counts))];
  },
});
