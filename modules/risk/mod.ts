// Risk control: a model's lists under the rules and entries that are stored at run time, and verdicts on single subjects.
export * from "./reports.ts";
export * from "./rulings.ts";
export { subjectColumnsOf, subjectPoster } from "./subjects.ts";
export * from "./verdicts.ts";
