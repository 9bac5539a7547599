import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { installed } from "../../infra/stack/cache.ts";
import { prometheusPackage } from "../../infra/stack/prometheus.ts";
import { readPage } from "../support/docs.ts";
import { ROOT } from "../support/process.ts";
import { scratchFolder } from "../support/warehouse.ts";

const RULES = "infra/alerts.yml";
const [{ rules }] = Bun.YAML.parse(readPage(RULES)).groups;
const requests = (status) => `freshet_http_request_seconds_count{status="${status}"}`;

/** For each alert: a series, its values each minute when all is well and when it is not, and any series beside it. */
const CASES = {
  FreshetDown: ['up{job="freshet"}', "1x90", "1x80 0x10"],
  FreshetRestarting: ['process_start_time_seconds{job="freshet"}', "1x85 2x5", "1x80 2+1x10"],
  FreshetNotReady: ["freshet_ready", "1x85 0x5", "0x90"],
  FreshetServerDown: ["freshet_server_up", "1x90", "1x80 0x10"],
  FreshetLagging: ["freshet_lag_seconds", "0x88 90x2", "0+2x90"],
  FreshetRefusingInput: [requests(429), "1x85 9x5", "1+1x90"],
  FreshetFailingRequests: [requests(500), "1x90", "_x85 1x5"],
  FreshetQueriesTimingOut: [requests(504), "1x85 2x5", "1+1x90"],
  FreshetDiskFilling: [
    "freshet_disk_free_bytes",
    "500x90",
    "900-3x90",
    ["freshet_disk_size_bytes", "1000x90"],
  ],
  FreshetGroupShrunk: ["freshet_group_processes", "3x80 2x1 3x9", "3x80 2x10"],
  FreshetMysqlBehind: ["freshet_mysql_behind_bytes", "1000x90", "200000000x90"],
  FreshetDeadLetters: ["freshet_dead_letters", "7x90", "7x85 8x5"],
  FreshetSourceTruncated: ['freshet_skipped_total{kind="truncate"}', "1x90", "_x85 1x5"],
  FreshetCheckFailing: ["freshet_check_failing", "0x85 1x5", "1x90"],
  FreshetRouteStopped: ["freshet_route_stopped", "0x90", "1x90"],
  FreshetRebuildStuck: ["freshet_rebuild_stuck", "0x90", "1x90"],
};

test("Prometheus takes the rules, and each fires at its fault and not before", async () => {
  const tests = rules.flatMap(({ alert }) => {
    const [series, well, unwell, ...others] = CASES[alert];
    const expr = `count(ALERTS{alertname="${alert}", alertstate="firing"}) or vector(0)`;
    return [well, unwell].map((values, firing) => ({
      input_series: [[series, values], ...others].map(([series, values]) => ({ series, values })),
      promql_expr_test: [{ expr, eval_time: "90m", exp_samples: [{ labels: "{}", value: firing }] }],
      interval: "1m",
    }));
  });
  using folder = scratchFolder();
  const path = join(folder.path, "tests.yml");
  writeFileSync(path, JSON.stringify({ rule_files: [join(ROOT, RULES)], tests }));
  const promtool = join(await installed(prometheusPackage), "usr/bin/promtool");
  const { exitCode, stdout, stderr } = Bun.spawnSync([promtool, "test", "rules", path]);
  expect(exitCode, `${stdout}${stderr}`).toBe(0);
});
