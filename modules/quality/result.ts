import { z } from "zod";
import type { Zone } from "../calendar/mod.ts";
import type { Check } from "../model/mod.ts";
import { jsonRows } from "../query/mod.ts";
import type { Finding } from "./examiner.ts";

const KINDS = {
  references: "completeness",
  filled: "completeness",
  agree: "accuracy",
  timely: "timeliness",
} as const;

export const CHECK_RESULT = z.object({
  name: z.string(),
  kind: z.enum(["completeness", "accuracy", "timeliness"]),
  description: z.string(),
  tables: z.array(z.string()),
  state: z.enum(["pending", "passing", "suspect", "failing", "error"]),
  message: z.string(),
  offending: z.number().describe("How many keys are in that state"),
  examples: z.array(z.record(z.string(), z.unknown())).describe("Each has a key, and rows or left and right"),
  age_seconds: z.number().optional(),
  checked_at: z.string().nullable(),
});

export type CheckResult = z.infer<typeof CHECK_RESULT>;

export function resultOf(check: Check, finding: Finding, checkedMs: number | null, zone: Zone): CheckResult {
  const { state, message, offending, examples, ageMs } = finding;
  return {
    name: check.name,
    kind: KINDS[check.rule],
    description: check.description,
    tables: check.tables.map(({ name }) => name),
    state,
    message,
    offending,
    examples: examples ? jsonRows({ ...examples, zone }) : [],
    ...(ageMs !== undefined && { age_seconds: Math.round(ageMs / 1000) }),
    checked_at: checkedMs === null ? null : zone.format(checkedMs),
  };
}
