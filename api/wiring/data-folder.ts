import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { FORMAT_VERSION } from "../../modules/runtime/mod.ts";
import { LevelStore } from "../../modules/state/mod.ts";
import { SetupError } from "../errors.ts";

/** What decides the state and tables that a log gives. */
export interface Recipe {
  /** The model's fingerprint. */
  readonly model: string;
  /** As FRESHET_DATABASES names them. */
  readonly databases: readonly string[];
  /** Tells one log from another, whose positions mean nothing in it. */
  readonly log: string;
}

interface Manifest {
  readonly format: number;
  /** Tells this folder, and so its log, from any other. */
  readonly id: string;
  readonly timezone: string;
  readonly generations: readonly (Recipe & { readonly id: number })[];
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

  /** What the folder says of itself. A new one takes the time zone that is set, or else the usual one. */
  async identify(timezone: { set: string | undefined; usual: string }): Promise<Manifest> {
    const stored = await readJson<Manifest>(join(this.path, "manifest.json"));
    if (stored && stored.format !== FORMAT_VERSION) {
      throw new SetupError(
        `${this.path} has format ${stored.format}, and this Freshet reads ${FORMAT_VERSION}: upgrade it`,
      );
    }
    if (stored && timezone.set !== undefined && timezone.set !== stored.timezone) {
      throw new SetupError(
        `FRESHET_TIMEZONE is ${timezone.set}, but the data in ${this.path} was read in ${stored.timezone}: unset it, or use another folder`,
      );
    }
    const fresh = { format: FORMAT_VERSION, id: randomUUID(), timezone: timezone.set ?? timezone.usual };
    return { ...fresh, generations: [], ...stored };
  }

  /** The folder for the state and tables that this recipe gives. A recipe not seen before gets a new one. */
  async generation(manifest: Manifest, recipe: Recipe): Promise<string> {
    const { generations } = manifest;
    const known = generations.findLast(({ id: _, ...its }) => isDeepStrictEqual(its, recipe));
    const id = known?.id ?? (generations.at(-1)?.id ?? 0) + 1;
    const path = join(this.path, `generation-${id}`);
    await mkdir(path, { recursive: true });
    if (!known)
      await this.#write("manifest.json", { ...manifest, generations: [...generations, { id, ...recipe }] });
    return path;
  }

  announce(owner: Owner): Promise<void> {
    return this.#write("owner.json", owner);
  }

  async close(): Promise<void> {
    await rm(join(this.path, "owner.json"), { force: true });
    await this.lock.close();
  }

  async #write(name: string, content: Manifest | Owner): Promise<void> {
    const path = join(this.path, name);
    await writeFile(`${path}.new`, `${JSON.stringify(content, null, 2)}\n`, { mode: 0o600, flush: true });
    await rename(`${path}.new`, path);
  }
}

async function readJson<T>(path: string): Promise<T | null> {
  try {
    return JSON.parse(await readFile(path, "utf8"));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return null;
    throw new SetupError(`Cannot read ${path}: ${(error as Error).message}`);
  }
}
