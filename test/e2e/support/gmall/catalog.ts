import { times } from "../../../exactness/random.ts";

export const COUNTS = { provinces: 6, brands: 5, skus: 18, users: 40, coupons: 4 };

/** Every row of the dimension tables, as `{ table, row }`. */
export function dimensionRows({ between, pick }) {
  const rows = (table, count, columns) =>
    times(count, (at) => ({ table, row: { id: at + 1, ...columns(at + 1) } }));
  return [
    rows("base_region", 3, (id) => ({ region_name: `大区 ${id}` })),
    rows("base_province", COUNTS.provinces, (id) => ({
      name: `省 ${id}`,
      region_id: between(1, 3),
      area_code: `${id}10000`,
      iso_code: `CN-${id}1`,
    })),
    rows("base_category1", 2, (id) => ({ name: `department ${id}` })),
    rows("base_category2", 3, (id) => ({ name: `aisle ${id}`, category1_id: between(1, 2) })),
    rows("base_category3", 5, (id) => ({ name: `shelf ${id}`, category2_id: between(1, 3) })),
    rows("base_trademark", COUNTS.brands, (id) => ({ tm_name: `O'Brand "${id}"` })),
    rows("spu_info", 6, (id) => ({ spu_name: `product\\${id}` })),
    rows("sku_info", COUNTS.skus, (id) => ({
      sku_name: `手机 📱 ${id}`,
      spu_id: between(1, 6),
      tm_id: between(1, COUNTS.brands),
      category3_id: between(1, 5),
    })),
    rows("user_info", COUNTS.users, (id) => ({
      passwd: `secret-${id}`,
      phone_num: String(13_800_000_000 + id),
      gender: pick(["M", "F", null]),
      // The first turns 20 at the shop's midnight.
      birthday: pick(["2001-01-01", "1995-06-15", "1970-02-28", null]),
    })),
    rows("coupon_info", COUNTS.coupons, (id) => ({ coupon_name: `coupon ${id}` })),
  ].flat();
}
