import { GRAINS } from "../../../modules/model/mod.ts";
import { DAYS } from "../../exactness/calendar.ts";
import { times } from "../../exactness/random.ts";

const ZONES = ["UTC", "America/New_York", "Asia/Kathmandu"];
const ORDERED = ["gt", "gte", "lt", "lte"];
const TEXTUAL = ["contains", "notContains", "startsWith", "notStartsWith", "endsWith", "notEndsWith"];
const SEARCHING = ["match", "notMatch"];

/** Each cube of a warehouse with some of its rows, so that filters can name values that are there. */
export async function sampleCubes(api) {
  const { cubes } = await api.get("/v1/meta");
  const sampled = cubes.map(async (cube) => {
    const dimensions = cube.dimensions.map(({ name }) => name);
    return { ...cube, rows: await api.query({ dimensions, ungrouped: true, limit: 200 }) };
  });
  return (await Promise.all(sampled)).filter(({ rows }) => rows.length > 0);
}

/** A query that may use anything that the API has. */
export function randomQuery(random, cubes) {
  const { between, chance, pick, shuffle } = random;
  const cube = pick(cubes);
  const some = (members, least, most) =>
    shuffle(members)
      .slice(0, between(least, most))
      .map(({ name }) => name);
  const ungrouped = chance(0.2);
  const measures = some(cube.measures, ungrouped ? 0 : 1, 3);
  const dimensions = some(cube.dimensions, ungrouped ? 1 : 0, 3);
  const filters = times(between(0, 2), () => randomFilter(random, cube, cubes));
  if (!ungrouped && chance(0.15))
    filters.push({ member: pick(measures), operator: pick(ORDERED), values: [pick([1, 2, 99.5])] });

  const timed = cube.dimensions
    .filter(({ type }) => type === "time")
    .filter(({ name }) => /time$/.test(name));
  const timeDimensions = some(timed, 0, 1).map((dimension) => ({
    dimension,
    ...(chance(0.7) && { granularity: pick(GRAINS) }),
    ...(chance(0.4) && { dateRange: [pick(DAYS), pick(DAYS)].sort() }),
  }));
  const order = shuffle([...measures, ...dimensions])
    .slice(0, between(0, 2))
    .map((member) => [member, pick(["asc", "desc"])]);
  const page = chance(0.4) && { limit: between(0, 12), offset: pick([0, 0, 3]), total: chance(0.5) };
  const zone = chance(0.2) && { timezone: pick(ZONES) };
  return { measures, dimensions, timeDimensions, filters, order, ungrouped, ...page, ...zone };
}

function randomFilter(random, cube, cubes, depth = 0) {
  const { between, chance, pick } = random;
  if (depth < 2 && chance(0.25))
    return {
      [pick(["and", "or"])]: times(between(1, 3), () => randomFilter(random, cube, cubes, depth + 1)),
    };

  const { name: member, type } = pick(cube.dimensions);
  const value = pick(cube.rows)[member];
  if (value === null || chance(0.1)) return { member, operator: pick(["set", "notSet"]) };
  if (member.endsWith(".user_id") && chance(0.5)) {
    const other = pick(
      cubes.filter(({ dimensions }) => dimensions.some(({ name }) => name.endsWith(".user_id"))),
    );
    return { member, operator: "inQuery", query: { dimensions: [`${other.name}.user_id`] } };
  }
  if (type === "string" && chance(0.15))
    return { member, operator: pick(SEARCHING), values: [value.slice(between(0, 2), 20).toUpperCase()] };
  if (type === "string" && chance(0.4)) {
    const from = between(0, value.length);
    const part = value.slice(from, from + between(1, 4));
    return { member, operator: pick(TEXTUAL), values: [chance(0.5) ? part.toUpperCase() : part] };
  }
  if (type !== "boolean" && chance(0.4)) return { member, operator: pick(ORDERED), values: [value] };
  return { member, operator: pick(["equals", "notEquals"]), values: [value, pick(cube.rows)[member]] };
}
