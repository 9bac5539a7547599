import {
  type Cube,
  cube,
  type Name,
  type ReportContext,
  type Row,
  type Table,
  type Value,
} from "../../model/mod.ts";
import { brands } from "../dim/brand.ts";
import { categories1, categories2, categories3 } from "../dim/category.ts";
import { couponOffers } from "../dim/coupon.ts";
import { provinces } from "../dim/province.ts";
import { regions } from "../dim/region.ts";
import { skus } from "../dim/sku.ts";
import { spus } from "../dim/spu.ts";

function current<R extends Row>(name: string, table: Table<R>, dimensions: readonly Name<R>[]): Cube {
  return cube(name, table as Table<Row>, {
    description: "one row per id, as it is named today or was when it was deleted",
    dimensions: ["id", "name", "is_deleted", ...dimensions],
    where: { valid_to: null },
  });
}

/** The dimensions as they stand, which is how rankings label their rows. */
export const nameCubes = [
  current("skus", skus, ["price", "spu_id", "brand_id", "category3_id"]),
  current("spus", spus, []),
  current("brands", brands, []),
  current("categories1", categories1, []),
  current("categories2", categories2, ["category1_id"]),
  current("categories3", categories3, ["category2_id"]),
  current("coupon_offers", couponOffers, ["coupon_type"]),
  current("provinces", provinces, ["iso_code", "iso_3166_2", "area_code", "region_id"]),
  current("regions", regions, []),
];

/** Today's name of each of these ids. */
export async function namesOf(
  { ask }: ReportContext<unknown>,
  cubeName: string,
  ids: readonly Value[],
): Promise<Map<unknown, Value>> {
  const rows = await ask({
    dimensions: [`${cubeName}.id`, `${cubeName}.name`],
    filters: [{ member: `${cubeName}.id`, operator: "equals", values: ids.map(String) }],
  });
  return new Map(rows.map(({ id, name = null }) => [id, name]));
}
