import { Agenda } from "./agenda.ts";
import type { ShopOptions } from "./options.ts";
import { Random } from "./random.ts";

export interface SimulatedRecord {
  source: "applog" | "cdc";
  /** One line of JSON, without the line break. */
  line: string;
  sendAtMs: number;
}

const RESEND_MAX_MS: number = 30_000;

/** An unreliable network: it delays and repeats records, but never loses or alters one. */
export function* deliver(
  records: Iterable<SimulatedRecord>,
  options: ShopOptions,
): Generator<SimulatedRecord> {
  const random = new Random(options.seed, "delivery");
  const inFlight = new Agenda<SimulatedRecord>();
  for (const { source, line, sendAtMs: nowMs } of records) {
    let sendAtMs = nowMs + random.between(0, options.disorderMs);
    if (random.chance(options.late)) sendAtMs += random.between(0, options.lateMaxMs);
    inFlight.add(sendAtMs, { source, line, sendAtMs });
    if (random.chance(options.duplicates)) {
      sendAtMs += random.between(1, RESEND_MAX_MS);
      inFlight.add(sendAtMs, { source, line, sendAtMs });
    }
    for (let due = inFlight.take(nowMs); due; due = inFlight.take(nowMs)) yield due.item;
  }
}
