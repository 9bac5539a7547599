// A part on its way from the command to the server: a line of JSON that says where in the file its records are, then those.
import { Buffer } from "node:buffer";
import { z } from "zod";
import { BadBody, type Part } from "../../ingestion/mod.ts";

/** Several times as quick as an array of `z.int()`. */
const integers = z.custom<number[]>((list) => Array.isArray(list) && list.every(Number.isSafeInteger));
const heading = z.union([
  z.object({ firstLine: z.int() }),
  z.object({ lines: integers, problems: z.record(z.string(), z.string()) }),
]);

export function packPart(part: Part): Buffer {
  if (!Array.isArray(part))
    return Buffer.concat([Buffer.from(`${JSON.stringify({ firstLine: part.firstLine })}\n`), part.bytes]);
  const problems: Record<number, string> = {};
  const texts = part.map(({ text, problem }, index) => {
    if (problem) problems[index] = problem;
    // A tab is as valid between tokens as a line end, and as invalid in a string.
    return text.includes("\n") ? text.replaceAll("\n", "\t") : text;
  });
  const where = JSON.stringify({ lines: part.map(({ line }) => line), problems });
  return Buffer.from([where, ...texts, ""].join("\n"));
}

export function unpackPart(packed: Buffer): Part {
  const start = packed.indexOf("\n") + 1;
  const where = headingIn(packed.toString("utf8", 0, start));
  if ("firstLine" in where) return { ...where, bytes: packed.subarray(start) };
  const texts = packed.toString("utf8", start).split("\n");
  return where.lines.map((line, index) => ({
    line,
    text: texts[index] ?? "",
    problem: where.problems[index],
  }));
}

function headingIn(line: string): z.output<typeof heading> {
  try {
    return heading.parse(JSON.parse(line));
  } catch {
    throw new BadBody("This address is for the freshet import of this version: send records to /v1/ingest");
  }
}
