import { z } from "zod";
import type { Zone } from "../calendar/mod.ts";
import type { Model, Report, Row } from "../model/mod.ts";
import { Answers, leavesOf, type Plan } from "../query/mod.ts";

/**
 * The cubes that a report asks. It is a function, so it is run to find out, with no sink: each query is answered
 * with one row of blanks. It runs once with its defaults, and once for each choice that a parameter offers.
 */
export async function cubesOf(report: Report, model: Model, zone: Zone): Promise<string[]> {
  const asked = new Set<string>();
  const note = ({ fields, totals, where }: Plan): void => {
    for (const { name } of [...fields, ...totals]) asked.add(name.split(".")[0] as string);
    for (const leaf of leavesOf(where)) if (leaf.test === "inPlan") note(leaf.plan);
  };
  const query = async (plan: Plan): Promise<Row[]> => {
    note(plan);
    return [Object.fromEntries(plan.totals.map(({ name }) => [name, 0]))];
  };
  const answers = new Answers(model, zone, { query, count: async () => 0 }, Date.now);
  // A report that cannot use blanks has still named the cubes that it asked first.
  for (const given of trialsOf(report))
    await answers.report(report, given, new AbortController().signal).catch(() => {});
  return model.cubes.flatMap(({ name }) => (asked.has(name) ? name : []));
}

function trialsOf({ params = {} }: Report): Record<string, string>[] {
  const { properties = {}, required = [] } = z.toJSONSchema(z.object(params), {
    io: "input",
    unrepresentable: "any",
  });
  const choicesOf = (name: string): string[] =>
    ((properties[name] as { enum?: unknown[] }).enum ?? []).map(String);
  const usual = Object.fromEntries(required.map((name) => [name, choicesOf(name)[0] ?? "1"]));
  return [
    usual,
    ...Object.keys(properties).flatMap((name) =>
      choicesOf(name).map((choice) => ({ ...usual, [name]: choice })),
    ),
  ];
}
