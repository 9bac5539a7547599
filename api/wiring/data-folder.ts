import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { LevelStore } from "../../modules/state/mod.ts";
import { SetupError } from "../errors.ts";

/** Covers the manifest, the log's frames, the packed state and the tables' layout. */
const FORMAT_VERSION = 1;

/** What decides the state and tables that a log gives. */
export interface Recipe {
  /** The model's fingerprint. */
  readonly model: string;
  /** As FRESHET_DATABASES names them. */
  readonly databases: readonly string[];
}

interface Manifest {
  readonly format: number;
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

  /**
   * The stored time zone, and the folder for the state and tables that this recipe gives.
   * A recipe not seen before gets a new one, which fills from the log.
   */
  async settle(
    recipe: Recipe,
    timezone: { set: string | undefined; usual: string },
  ): Promise<{ timezone: string; generation: string }> {
    const fresh: Manifest = {
      format: FORMAT_VERSION,
      timezone: timezone.set ?? timezone.usual,
      generations: [],
    };
    const stored = (await readJson<Manifest>(join(this.path, "manifest.json"))) ?? fresh;
    if (stored.format !== FORMAT_VERSION) {
      throw new SetupError(
        `${this.path} has format ${stored.format}, and this Freshet reads ${FORMAT_VERSION}: upgrade it`,
      );
    }
    if (timezone.set !== undefined && timezone.set !== stored.timezone) {
      throw new SetupError(
        `FRESHET_TIMEZONE is ${timezone.set}, but the data in ${this.path} was read in ${stored.timezone}: unset it, or use another folder`,
      );
    }
    const known = stored.generations.findLast(
      ({ model, databases }) => model === recipe.model && databases.join() === recipe.databases.join(),
    );
    const id = known?.id ?? (stored.generations.at(-1)?.id ?? 0) + 1;
    const generation = join(this.path, `generation-${id}`);
    await mkdir(generation, { recursive: true });
    if (!known)
      await this.#write("manifest.json", {
        ...stored,
        generations: [...stored.generations, { id, ...recipe }],
      });
    return { timezone: stored.timezone, generation };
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
