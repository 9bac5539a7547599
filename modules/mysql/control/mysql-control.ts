import {
  type AuditLine,
  type AuditSearch,
  type Control,
  type Revise,
  type Shelf,
  type ShelfOptions,
  type Signature,
  type Stored,
  shelfOf,
  Watchers,
} from "../../control/mod.ts";
import type { Link, Links } from "../../links/mod.ts";
import type { Address } from "../server/address.ts";
import { Database, errnoOf, isDown } from "../server/database.ts";
import { Mirror } from "./mirror.ts";
import { setUp } from "./set-up.ts";
import { Store, Vanished } from "./store.ts";
import { tablesIn } from "./tables.ts";

const LOOK_EVERY_MS = 500;
/** The disk, and a table. */
const FULL_ERRORS = [1021, 1114];

export interface MysqlControlOptions {
  readonly address: Address;
  readonly namespace: string;
  readonly links: Links;
}

/** One namespace of a database that several processes share. */
export class MysqlControl implements Control {
  readonly #watchers = new Watchers();
  readonly #mirror: Mirror;
  #timer: ReturnType<typeof setInterval> | undefined;

  private constructor(
    private readonly database: Database,
    private readonly store: Store,
    private readonly link: Link,
  ) {
    this.#mirror = new Mirror(store, (changes) => {
      for (const kind of new Set(changes.map(({ kind }) => kind))) this.#watchers.tell(kind);
    });
  }

  static async open({ address, namespace, links }: MysqlControlOptions): Promise<MysqlControl> {
    let control: MysqlControl | undefined;
    const link = links.add({
      server: "Control database",
      setting: "FRESHET_CONTROL_URL",
      address: `${address.host}:${address.port}`,
      diagnose,
      ping: async () => control?.store.version(),
    });
    return link.connect(async () => {
      const database = await Database.open(address);
      try {
        const tables = tablesIn(address.database);
        const store = new Store(database, tables, namespace, await setUp(database, tables, namespace));
        control = new MysqlControl(database, store, link);
        await control.#follow();
        return control;
      } catch (error) {
        database.close();
        throw error;
      }
    });
  }

  shelf<T>(kind: string, { outlastsOutage = false }: ShelfOptions = {}): Shelf<T> {
    const read = async (): Promise<ReadonlyMap<string, T>> => {
      if (!outlastsOutage) await this.#catchUp();
      else if (!this.link.outage) await this.#catchUpIfUp();
      return this.#mirror.valuesOf(kind) as ReadonlyMap<string, T>;
    };
    return shelfOf<T>({
      get: async (name) => structuredClone((await read()).get(name) ?? null),
      all: async () => new Map(structuredClone([...(await read())]).sort(([a], [b]) => (a < b ? -1 : 1))),
      update: (name, revise, signature) => this.#update({ kind, name }, revise, signature),
      watch: (listener) => this.#watchers.add(kind, listener),
      ageMs: () => this.#mirror.ageMs,
    });
  }

  audit(search: AuditSearch): Promise<AuditLine[]> {
    return this.link.attempt(() => this.store.audit(search));
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    this.database.close();
  }

  async #follow(): Promise<void> {
    await this.#mirror.catchUp();
    this.#timer = setInterval(() => this.#catchUpIfUp(), LOOK_EVERY_MS);
  }

  async #update<T>(
    entry: Omit<Stored, "value">,
    revise: Revise<T>,
    signature?: Signature,
  ): Promise<T | null> {
    let standing: T | null = null;
    await this.link.attempt(() =>
      this.store.write(async (lookUp) => {
        const present = ((await lookUp([entry]))[0]?.value ?? null) as T | null;
        const value = revise(present);
        standing = value === undefined ? present : value;
        const entries = value === undefined ? [] : [{ ...entry, value }];
        return { entries, lines: signature ? entries.map((its) => ({ ...its, ...signature })) : [] };
      }),
    );
    await this.#catchUpIfUp();
    return standing;
  }

  #catchUp(): Promise<void> {
    return this.link.attempt(() => this.#mirror.catchUp());
  }

  async #catchUpIfUp(): Promise<void> {
    // The link tells of the outage.
    await this.#catchUp().catch(() => {});
  }
}

/** Whatever the server refuses after a good start, such as a grant that was taken away, is for its operator to mend. */
function diagnose(error: unknown): "down" | "full" | null {
  if (FULL_ERRORS.includes(errnoOf(error) ?? 0)) return "full";
  return isDown(error) || error instanceof Vanished || errnoOf(error) !== undefined ? "down" : null;
}
