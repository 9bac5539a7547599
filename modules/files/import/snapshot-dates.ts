import type { Shelf } from "../../control/mod.ts";

/**
 * Dates a file's rows by when its contents were first imported. Any later import of the same contents is then the same
 * snapshot, and yields to the changes in between, while an edited file is a newer one. A file's own times would not do:
 * copying changes them.
 */
export class SnapshotDates {
  constructor(private readonly shelf: Shelf<number>) {}

  /** The date is durable before any row has it. One that the user has chosen replaces the one that is remembered. */
  async settle(
    contents: string,
    proposedMs: number,
    isChosen: boolean,
  ): Promise<{ dateMs: number; repeat: boolean }> {
    let knownMs: number | null = null;
    await this.shelf.update(contents, (storedMs) => {
      knownMs = isChosen ? null : storedMs;
      return knownMs === null ? proposedMs : undefined;
    });
    return { dateMs: knownMs ?? proposedMs, repeat: knownMs !== null };
  }
}
