// A tree of places, flattened onto each fact by a chain of lookups.
import { changeSource, cube, id, label, model, money, sum, table } from "freshet/model";

const db = changeSource("db");

const places = table("dim_common_place", {
  grain: "one row per city, region or country",
  from: db.table("places", { key: "id", columns: { id: id(), name: label(), parent_id: id() } }),
});

const sales = table("dws_trade_sale", {
  grain: "one row per sale",
  from: db
    .table("sales", { key: "id", columns: { id: id(), city_id: id(), total: money() } })
    .lookup(places, { on: "city_id", take: { city: "name", region_id: "parent_id" } })
    .lookup(places, { on: "region_id", take: { region: "name", country_id: "parent_id" } })
    .lookup(places, { on: "country_id", take: { country: "name" } }),
});

export default model({
  cubes: [
    cube("sales", sales, {
      dimensions: [],
      measures: { total: sum("total") },
      hierarchies: { place: ["country", "region", "city"] },
    }),
  ],
});
