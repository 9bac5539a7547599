// Four kinds of fact table, for a repair shop.
import { changeSource, cube, id, label, model, money, sum, table, time } from "freshet/model";

const db = changeSource("db");
const jobs = db.table("jobs", { key: "id", columns: { id: id(), opened: time() } });
const steps = db.table("steps", {
  key: "id",
  columns: { id: id(), job_id: id(), step: label(), at: time() },
});

const payments = table("dwd_repair_payment", {
  grain: "one row per payment, even after the source has archived it",
  time: "at",
  from: db
    .table("payments", { key: "id", columns: { id: id(), branch: label(), amount: money(), at: time() } })
    .keepDeleted(),
});

const reached = (step: string) =>
  time().from((all: (typeof steps.row)[]) => all.find((one) => one.step === step)?.at ?? null);

// An accumulating snapshot: the row fills in as the job goes on.
const progress = table("dws_repair_job", {
  grain: "one row per job, with the time of each step",
  time: "opened",
  from: jobs.gather(steps, {
    by: "job_id",
    take: { fixed: reached("fixed"), collected: reached("collected") },
  }),
});

// Factless: that the row exists is all that there is to count.
const shifts = table("dwd_staff_shift", {
  grain: "one row per mechanic and shift",
  time: "start",
  from: db.table("shifts", { key: ["mechanic", "start"], columns: { mechanic: label(), start: time() } }),
});

const takings = table("dws_repair_branch_day", {
  grain: "one row per branch and day",
  time: "day",
  from: payments
    .rows()
    .derive({ day: time().from(({ at }, calendar) => at && calendar.startOf(calendar.dayOf(at))) })
    .aggregate({ by: ["branch", "day"], totals: { amount: sum("amount") } }),
});

export default model({
  tables: [progress, takings],
  cubes: [
    cube("payments", payments, { dimensions: ["branch"], measures: { amount: sum("amount") } }),
    cube("shifts", shifts, { dimensions: ["mechanic"] }),
  ],
});
