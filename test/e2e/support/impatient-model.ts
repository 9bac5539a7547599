// A model whose one check fails at once.
import { changeSource, cube, filled, id, label, model, table } from "../../../modules/model/mod.ts";

const rows = changeSource("db").table("visit", { key: "id", columns: { id: id(), city: label() } });
const visits = table("dwd_traffic_visit", { grain: "one row per visit", from: rows });

export default model({
  cubes: [cube("visits", visits, { dimensions: ["city"] })],
  checks: [filled("visits_have_cities", visits, { column: "city", graceSeconds: 0 })],
});
