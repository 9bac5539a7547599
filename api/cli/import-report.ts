import { basename } from "node:path";
import progress from "cli-progress";
import type { Receipt } from "../../modules/runtime/mod.ts";
import type { FileImport } from "./import-file.ts";
import { printable } from "./terminal.ts";

export interface Bar extends Disposable {
  begin(step: string): void;
  readonly show: (bytes: number) => void;
}

/** Drawn only on a terminal, and gone afterwards. */
export function progressBar(path: string, totalBytes: number, firstStep = "Checking"): Bar {
  const format = "{step} {file} {bar} {percentage}%, {eta_formatted} left";
  // Without `linewrap` it changes the terminal's mode, which Ctrl-C would leave changed.
  const options = { format, barsize: 24, clearOnComplete: true, linewrap: true, etaBuffer: 100 };
  const bar = new progress.SingleBar(options, progress.Presets.shades_classic);
  const begin = (step: string): void => {
    bar.stop();
    bar.start(totalBytes, 0, { step, file: printable(basename(path)).slice(0, 24) });
  };
  begin(firstStep);
  return { begin, show: (bytes) => bar.update(bytes), [Symbol.dispose]: () => bar.stop() };
}

const counted = (count: number): string => count.toLocaleString("en");

export function summaryOf(receipts: readonly Receipt[]): string {
  const total = (name: "accepted" | "rejected"): string =>
    counted(receipts.reduce((sum, own) => sum + own[name], 0));
  return `${total("accepted")} accepted, ${total("rejected")} rejected`;
}

export function printOutcome({ reading, receipt, date, unread }: FileImport): void {
  const { path, destination } = reading;
  const asOf = date && destination.layout ? `, as of ${date.as_of}` : "";
  console.log(printable(`${path} -> ${destination.name}: ${summaryOf([receipt])}${asOf}`));
  const override = destination.layout ? ". --as-of now overrides them" : "";
  if (date?.repeat) console.log(`  It was imported before, so later changes to its rows stand${override}`);
  if (unread.length > 0 && !date?.warnings)
    console.log(printable(`  The model does not read ${unread.join(", ")}`));
  for (const warning of date?.warnings ?? []) console.error(printable(`Warning: ${warning}`));
  for (const { reason } of receipt.errors) console.error(printable(`${path}: ${reason}`));
  const unshown = receipt.rejected - receipt.errors.length;
  if (unshown > 0)
    console.error(printable(`${path}: and ${counted(unshown)} more, which GET /v1/dead-letters lists`));
}
