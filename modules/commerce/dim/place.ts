import type { Enriched, Row } from "../../model/mod.ts";
import { provinces } from "./province.ts";
import { regions } from "./region.ts";

/** The columns of a place that cubes show. */
export const PLACE = ["province_id", "province", "region"] as const;

export const BY_PLACE = { place: ["region", "province"] } as const;

type Place = Record<"province_id" | "province" | "region_id" | "region", string | null>;

/** Names the province and region of rows that have a `province_id`. */
export function inProvince<R extends Row & Pick<Place, "province_id">>(
  rows: Enriched<R>,
): Enriched<R & Place> {
  const take = { province: "name", region_id: "region_id" } as const;
  return inRegion((rows as Enriched<Row>).lookup(provinces, { on: "province_id", take }));
}

/** The same for log rows, whose `area` is a province's area code or its id. */
export function inArea<R extends Row & { area: string | null }>(rows: Enriched<R>): Enriched<R & Place> {
  const take = { province_id: "id", province: "name", region_id: "region_id" } as const;
  return inRegion(
    (rows as Enriched<Row>).lookup(provinces, { on: "area", matching: ["area_code", "id"], take }),
  );
}

function inRegion<R extends Row>(rows: Enriched<Row>): Enriched<R> {
  return rows.lookup(regions, { on: "region_id", take: { region: "name" } }) as Enriched<R>;
}
