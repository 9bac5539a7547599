import type { z } from "zod";
import type { Row } from "./column.ts";

/** A list's thresholds. */
export interface RiskRule {
  readonly min: number;
  /** How many days the list looks back, counting the day asked about. */
  readonly windowDays: number;
}

/** The subjects, such as users or devices, whose rows in one cube add up to too much. Members are named without their cube. */
export interface RiskList {
  readonly name: string;
  readonly description: string;
  readonly cube: string;
  /** The dimension that names a subject. */
  readonly subject: string;
  /** Only rows with these values count. */
  readonly where?: Readonly<Record<string, string>>;
  /** The measure that must reach the rule's `min`. It is shown as `count`. */
  readonly counted: string;
  /** It holds until another is stored. */
  readonly rule: RiskRule;
  /** More measures to show, by the name to show them under. */
  readonly evidence?: Readonly<Record<string, string>>;
  /** A last test of `count` and the evidence. */
  readonly confirms?: (figures: Row) => boolean;
  /** Dimensions whose different values the list shows for each subject, by the name to show them under. */
  readonly naming?: Readonly<Record<string, string>>;
}

/** Each list is a report, `risk/{name}`. Together with the entries made by hand, they give `risk/blacklist` and verdicts. */
export interface Risk {
  /** Whom verdicts are about. Only the lists of this subject count towards one. */
  readonly subject: string;
  /** On how many lists a subject must be to be blacklisted. */
  readonly listsMin: number;
  readonly lists: readonly RiskList[];
  /** Parameters of the model's other reports that these take and ignore, so that one query string suits all. */
  readonly ignoredParams?: z.ZodRawShape;
}
