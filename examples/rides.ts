// A taxi firm's warehouse. Run it with FRESHET_MODEL=examples/rides.ts.
import {
  changeSource,
  cube,
  eventSource,
  id,
  integer,
  label,
  model,
  money,
  report,
  sum,
  table,
  time,
} from "../modules/model/mod.ts";

const app = eventSource("app", { columns: { time: time().at("ts").required() }, secrets: ["phone"] });
const db = changeSource("db");

const drivers = table("dim_fleet_driver", {
  grain: "one row per version of a driver",
  from: db.table("drivers", { key: "id", columns: { id: id(), city: label() } }).history(),
});

const fares = db.table("fares", { key: "ride_id", columns: { ride_id: id(), amount: money() } });

const paidRides = table("dws_travel_paid_ride", {
  grain: "one row per ride that has a fare",
  time: "time",
  from: app
    .split("dropoff", { ride_id: id().required(), driver_id: id() })
    // A driver may tap the button more than once.
    .dedup({ by: "ride_id", orderBy: "time" })
    .join(fares, { on: "ride_id", take: { amount: "amount" } })
    // The city where the driver worked at the time of the ride.
    .lookup(drivers, { on: "driver_id", take: { city: "city" } }),
});

const rides = cube("rides", paidRides, {
  dimensions: ["ride_id", "driver_id", "city"],
  measures: { revenue: sum("amount") },
});

const topCities = report("top-cities", {
  description: "The day's cities, by revenue",
  columns: { city: label(), count: integer(), revenue: money() },
  run: ({ ask, period }) =>
    ask({
      dimensions: ["rides.city"],
      measures: ["rides.count", "rides.revenue"],
      timeDimensions: [{ dimension: "rides.time", dateRange: period.dateRange }],
      order: { "rides.revenue": "desc" },
    }),
});

export default model({ timezone: "Europe/Lisbon", cubes: [rides], reports: [topCities] });
