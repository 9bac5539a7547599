// Answers and members as Cube writes them: numbers as text, which keeps them exact, and times as wall clocks.
import { formatDate, type Zone } from "../../../modules/calendar/mod.ts";
import type { AnswerType, Cube, Query, ReportRow } from "../../../modules/model/mod.ts";
import { type Answer, decimalText } from "../../../modules/query/mod.ts";
import { describeCube, MEMBER_TYPES } from "../meta.ts";
import { type Questions, wallClock } from "./questions.ts";

const AGG_TYPES: Record<string, string> = { countIf: "count", ratio: "number", closing: "number" };

const titled = (name: string): string =>
  name.replaceAll(/[._]/g, " ").replaceAll(/\b[a-z]/g, (letter) => letter.toUpperCase());
const titlesOf = (name: string): object => ({
  title: titled(name),
  shortTitle: titled(name.slice(name.indexOf(".") + 1)),
});

/** Only a measure that rests on all the rows of its group can be drilled into. */
function drillingOf({ name, measures, dimensions }: Cube, measure: string): object {
  const { aggregate = "" } = measures[measure.slice(name.length + 1)] ?? {};
  const drills = ["count", "countDistinct", "sum", "min", "max"].includes(aggregate);
  const drillMembers = Object.keys(drills ? dimensions : {}).map((member) => `${name}.${member}`);
  return { drillMembers, drillMembersGrouped: { measures: [], dimensions: drillMembers } };
}

export function cubeMeta(cube: Cube): object {
  const { measures, dimensions, ...rest } = describeCube(cube);
  const shown = (member: { name: string }) => ({
    ...member,
    ...titlesOf(member.name),
    isVisible: true,
    public: true,
  });
  return {
    ...rest,
    type: "cube",
    title: titled(cube.name),
    isVisible: true,
    public: true,
    measures: measures.map((measure) => ({
      ...shown(measure),
      aggType: AGG_TYPES[measure.aggType] ?? measure.aggType,
      cumulative: measure.aggType === "runningTotal",
      ...drillingOf(cube, measure.name),
    })),
    dimensions: dimensions.map(shown),
    segments: [],
    folders: [],
  };
}

export function cubeResult(
  query: Query,
  answer: Answer,
  cubes: readonly Cube[],
  queryType: Questions["queryType"],
): object {
  const { measures = [], dimensions = [], timeDimensions = [] } = query;
  // A period is also given under its time's own name, unless that is asked for too.
  const periods = timeDimensions.flatMap(({ dimension, granularity }) => {
    const period = `${dimension}.${granularity}`;
    const names = dimensions.includes(dimension) ? [period] : [period, dimension];
    return granularity ? names.map((name) => [name, period] as const) : [];
  });
  const own = (names: readonly string[]) => names.map((name) => [name, name] as const);
  const typeOf = (column: string): AnswerType => answer.columns[column] as AnswerType;
  const annotated = (members: typeof periods, more = (_name: string): object => ({})): object =>
    Object.fromEntries(
      members.map(([name, column]) => [
        name,
        { ...titlesOf(name), type: MEMBER_TYPES[typeOf(column).kind], ...more(name) },
      ]),
    );
  const drilling = (measure: string): object => {
    const cube = cubes.find(({ name }) => measure.startsWith(`${name}.`));
    return cube ? drillingOf(cube, measure) : {};
  };

  const members = [...own(dimensions), ...periods, ...own(measures)];
  const [[, period = ""] = []] = periods;
  if (queryType === "blendingQuery") members.push([`time.${timeDimensions[0]?.granularity}`, period]);
  const range = timeDimensions.find(({ dateRange }) => dateRange)?.dateRange;
  const label = queryType === "compareDateRangeQuery" && { compareDateRange: [range].flat().join(" - ") };
  return {
    query,
    data: answer.rows.map((row) => ({
      ...Object.fromEntries(
        members.map(([name, column]) => [name, cell(row[column], typeOf(column), answer.zone)]),
      ),
      ...label,
    })),
    annotation: {
      measures: annotated(own(measures), drilling),
      dimensions: annotated(own(dimensions)),
      timeDimensions: annotated(periods),
      segments: {},
    },
    total: answer.meta.total,
  };
}

function cell(value: ReportRow[string] | undefined, { kind, scale = 0 }: AnswerType, zone: Zone): unknown {
  if (value === null || value === undefined || kind === "flag") return value ?? null;
  if (kind === "time") return wallClock(Number(value), zone);
  if (kind === "date") return `${formatDate(Number(value))}T00:00:00.000`;
  return kind === "decimal" ? decimalText(value, scale) : String(value);
}
