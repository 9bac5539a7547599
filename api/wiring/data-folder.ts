import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import pLimit from "p-limit";
import { DiskLog, syncPath } from "../../modules/ingestion/mod.ts";
import { FORMAT_VERSION } from "../../modules/runtime/mod.ts";
import { LevelStore } from "../../modules/state/mod.ts";
import { SetupError } from "../errors.ts";

export const MANIFEST = "manifest.json";
export const ROSTER = "roster.json";
export const CONTROL = "control.sqlite";
export const LOG = "log";
export const ROUTES = "routes";
/** The copy of a backup, until a restore has moved it into place. */
export const UNVERIFIED = "unverified";
/** Is there while a restore moves things. */
export const RESTORING = "restoring";

interface Manifest {
  readonly format: number;
  /** Tells this folder, and so its log, from any other. */
  readonly id: string;
  readonly timezone: string;
  readonly generations: readonly { readonly id: number; readonly name: string; readonly log: string }[];
}

/** How another command reaches the process that has the folder. */
export interface Owner {
  readonly url: string;
  readonly token: string;
}

export class FolderInUse extends SetupError {
  override readonly name = "FolderInUse";
}

/** Everything that the embedded parts store. One process has it at a time. */
export class DataFolder {
  #manifest: Manifest = { format: FORMAT_VERSION, id: randomUUID(), timezone: "UTC", generations: [] };
  readonly #inTurn = pLimit(1);

  private constructor(
    readonly path: string,
    private readonly lock: LevelStore,
  ) {}

  static async open(directory: string): Promise<DataFolder> {
    const path = resolve(directory);
    try {
      await mkdir(path, { recursive: true, mode: 0o700 });
      // Neither runtime can lock a file, but LevelDB does, and the system frees its lock after any crash.
      const folder = new DataFolder(path, await LevelStore.open(join(path, "lock")));
      await rm(join(path, "owner.json"), { force: true });
      return folder;
    } catch (error) {
      const { cause, message } = error as Error & { cause?: NodeJS.ErrnoException };
      if (cause?.code !== "LEVEL_LOCKED")
        throw new SetupError(`Cannot open the data folder ${path}: ${cause?.message ?? message}`);
      throw new FolderInUse(
        `Another Freshet is using ${path}: stop it, or set FRESHET_DATA_DIR to another folder`,
      );
    }
  }

  static owner(directory: string): Promise<Owner | null> {
    return readJson(join(directory, "owner.json"));
  }

  get id(): string {
    return this.#manifest.id;
  }

  get hasServedKafka(): boolean {
    return this.#manifest.generations.some(({ log }) => log !== this.id);
  }

  /** Reads what the folder says of itself, and gives its time zone. Until it has a record, that is the one asked for. */
  async identify({ set, usual }: { set: string | undefined; usual: string }): Promise<string> {
    const has = (name: string): boolean => existsSync(join(this.path, name));
    if (has(RESTORING) || (has(UNVERIFIED) && !has(MANIFEST)))
      throw new SetupError(
        `A restore into ${this.path} was cut short: run \`freshet restore --replace\` again`,
      );
    const stored = await readJson<Manifest>(join(this.path, MANIFEST));
    if (stored && stored.format !== FORMAT_VERSION) {
      throw new SetupError(
        `${this.path} has format ${stored.format}, and this Freshet reads ${FORMAT_VERSION}: upgrade it`,
      );
    }
    this.#manifest = stored ?? this.#manifest;
    const isBlank = !stored || (!this.hasServedKafka && (await DiskLog.isBlank(join(this.path, LOG))));
    if (isBlank) this.#manifest = { ...this.#manifest, timezone: set ?? usual };
    const { timezone } = this.#manifest;
    if (set !== undefined && set !== timezone) {
      throw new SetupError(
        `FRESHET_TIMEZONE is ${set}, but the data in ${this.path} was read in ${timezone}: unset it, or use another folder`,
      );
    }
    return timezone;
  }

  /** Stores the time zone, once a start has shown that no tables were built in another. */
  confirm(): Promise<void> {
    return this.#list(this.#manifest.generations);
  }

  has(generation: string): boolean {
    return this.#manifest.generations.some(({ name }) => name === generation);
  }

  /** The folder for a generation's state and tables. */
  async generation(name: string, log: string): Promise<string> {
    const { generations } = this.#manifest;
    const known = generations.find((its) => its.name === name);
    const id = known?.id ?? (generations.at(-1)?.id ?? 0) + 1;
    const path = join(this.path, `generation-${id}`);
    await mkdir(path, { recursive: true });
    if (!known) await this.#list([...generations, { id, name, log }]);
    return path;
  }

  forget(name: string): Promise<void> {
    return this.#list(this.#manifest.generations.filter((its) => its.name !== name));
  }

  /** A JSON file. A write is whole and durable, or not made. */
  note<T>(name: string): { read(): Promise<T | null>; write(value: T): Promise<void> } {
    const path = join(this.path, name);
    return { read: () => readJson(path), write: (value) => writeJson(path, value) };
  }

  announce(owner: Owner): Promise<void> {
    return this.note("owner.json").write(owner);
  }

  async close(): Promise<void> {
    await rm(join(this.path, "owner.json"), { force: true });
    await this.lock.close();
  }

  #list(generations: Manifest["generations"]): Promise<void> {
    this.#manifest = { ...this.#manifest, generations };
    return this.#inTurn(() => this.note(MANIFEST).write(this.#manifest));
  }
}

export async function writeJson(path: string, content: unknown): Promise<void> {
  await writeFile(`${path}.new`, `${JSON.stringify(content, null, 2)}\n`, { mode: 0o600, flush: true });
  await rename(`${path}.new`, path);
  await syncPath(dirname(path));
}

export async function readJson<T>(path: string): Promise<T | null> {
  try {
    return JSON.parse(await readFile(path, "utf8"));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return null;
    throw new SetupError(`Cannot read ${path}: ${(error as Error).message}`);
  }
}
