import { fileProblem } from "../input-file.ts";
import type { Sighting } from "./listing.ts";

const RETRY_FIRST_MS = 1000;
const RETRY_MAX_MS = 60_000;

interface Problem {
  readonly message: string;
  readonly pauseMs: number;
  readonly retryAtMs: number;
  readonly changedMs: number | undefined;
}

/** What cannot be read, by path. Each problem is told once, and tried again ever less often or when its file changes. */
export class Problems {
  readonly #byPath = new Map<string, Problem>();

  constructor(private readonly warn: (message: string) => void) {}

  get messages(): Record<string, string> {
    return Object.fromEntries(this.#byPath.entries().map(([path, { message }]) => [path, message]));
  }

  report(path: string, message: string, changedMs?: number): void {
    const known = this.#byPath.get(path);
    if (known?.message !== message) this.warn(`Cannot follow ${path}: ${message}`);
    const pauseMs = known ? Math.min(2 * known.pauseMs, RETRY_MAX_MS) : RETRY_FIRST_MS;
    this.#byPath.set(path, { message, pauseMs, retryAtMs: Date.now() + pauseMs, changedMs });
  }

  isDue({ path, changedMs }: Sighting): boolean {
    const known = this.#byPath.get(path);
    return !known || known.changedMs !== changedMs || known.retryAtMs <= Date.now();
  }

  /** Runs the work unless its file has only just failed. */
  async attempt(file: Sighting, work: () => Promise<void>): Promise<void> {
    if (!this.isDue(file)) return;
    try {
      await work();
      this.#byPath.delete(file.path);
    } catch (error) {
      this.report(file.path, fileProblem(error) ?? (error as Error).message, file.changedMs);
    }
  }

  keepOnly(paths: ReadonlySet<string>): void {
    for (const path of this.#byPath.keys()) if (!paths.has(path)) this.#byPath.delete(path);
  }
}
