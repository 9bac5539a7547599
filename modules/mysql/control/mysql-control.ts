import pLimit from "p-limit";
import {
  type AuditLine,
  type AuditSearch,
  type Belongings,
  type Revise,
  type SharedControl,
  type Shelf,
  type ShelfOptions,
  type Signature,
  type Stored,
  shelfOf,
  Watchers,
} from "../../control/mod.ts";
import { type Link, type Links, reasonOf, Unavailable } from "../../links/mod.ts";
import type { Address } from "../server/address.ts";
import { Database, errnoOf, isDown } from "../server/database.ts";
import { ADOPTED, adopt } from "./adoption.ts";
import { Mirror } from "./mirror.ts";
import { setUp } from "./set-up.ts";
import { Store, Vanished } from "./store.ts";
import { tablesIn } from "./tables.ts";

const LOOK_EVERY_MS = 800;

export interface MysqlControlOptions {
  readonly address: Address;
  readonly namespace: string;
  readonly links: Links;
}

export class MysqlControl implements SharedControl {
  readonly #watchers = new Watchers();
  readonly #mirror: Mirror;
  /** Changes take turns in the database anyway, and would hold a connection each while they wait. */
  readonly #inTurn = pLimit(1);
  #follower: (changes: readonly Stored[]) => void = () => {};
  /** Calls that a close cuts short say nothing of the server. */
  isClosed = false;
  #timer: ReturnType<typeof setInterval> | undefined;

  private constructor(
    private readonly database: Database,
    private readonly store: Store,
    private readonly link: Link,
    private readonly links: Links,
  ) {
    this.#mirror = new Mirror(store, (changes) => {
      this.#follower(changes);
      for (const kind of new Set(changes.map(({ kind }) => kind))) this.#watchers.tell(kind);
    });
  }

  static async open({ address, namespace, links }: MysqlControlOptions): Promise<MysqlControl> {
    let control: MysqlControl | undefined;
    const link = links.add({
      server: "Control database",
      setting: "FRESHET_CONTROL_URL",
      address: `${address.host}:${address.port}`,
      diagnose: (error) => (control?.isClosed ? null : diagnose(error)),
      ping: async () => control?.store.version(),
    });
    return link.connect(async () => {
      const database = await Database.open(address);
      try {
        const tables = tablesIn(address.database);
        const store = new Store(database, tables, namespace, await setUp(database, tables, namespace));
        control = new MysqlControl(database, store, link, links);
        await control.#start();
        return control;
      } catch (error) {
        database.close();
        throw error;
      }
    });
  }

  get id(): string {
    return this.store.id;
  }

  shelf<T>(kind: string, { outlastsOutage = false }: ShelfOptions = {}): Shelf<T> {
    const read = async (): Promise<ReadonlyMap<string, T>> => {
      if (!outlastsOutage) await this.#catchUp();
      else if (!this.link.outage) await this.#catchUpIfUp();
      return this.#mirror.valuesOf(kind) as ReadonlyMap<string, T>;
    };
    return shelfOf<T>({
      get: async (name) => structuredClone((await read()).get(name) ?? null),
      async all() {
        const present = [...(await read())].filter(([, value]) => value !== null);
        return new Map(structuredClone(present).sort(([a], [b]) => (a < b ? -1 : 1)));
      },
      update: (name, revise, signature) => this.#update({ kind, name }, revise, signature),
      watch: (listener) => this.#watchers.add(kind, listener),
      ageMs: () => this.#mirror.ageMs,
    });
  }

  audit(search: AuditSearch): Promise<AuditLine[]> {
    return this.link.attempt(() => this.store.audit(search));
  }

  adopt(belongings: Belongings): Promise<void> {
    return this.link.connect(() => adopt(belongings, this.store, this.#mirror));
  }

  follow(listener: (changes: readonly Stored[]) => void): void {
    this.#follower = (changes) => listener(changes.filter(({ kind }) => kind !== ADOPTED));
    this.#follower(this.#mirror.entries);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearInterval(this.#timer);
    this.database.close();
  }

  async #start(): Promise<void> {
    await this.#mirror.catchUp();
    this.#timer = setInterval(() => this.#catchUpIfUp(), LOOK_EVERY_MS);
  }

  async #update<T>(
    entry: Omit<Stored, "value">,
    revise: Revise<T>,
    signature?: Signature,
  ): Promise<T | null> {
    let standing: T | null = null;
    await this.#write(async (lookUp) => {
      const present = ((await lookUp([entry]))[0]?.value ?? null) as T | null;
      const value = revise(present);
      standing = value === undefined ? present : value;
      const entries = value === undefined ? [] : [{ ...entry, value }];
      return { entries, lines: signature ? entries.map((its) => ({ ...its, ...signature })) : [] };
    });
    await this.#catchUpIfUp();
    return standing;
  }

  /** During an outage nothing queues up to wait for the server. */
  async #write(plan: Parameters<Store["write"]>[0]): Promise<void> {
    const { link, store } = this;
    // A server that is read-only or full still answers, so it is not down.
    const refuse = (error: unknown): never => {
      if (isDown(error) || errnoOf(error) === undefined) throw error;
      throw new Unavailable(`${link.name} refuses the change: ${reasonOf(error)}`, { cause: error });
    };
    if (link.outage && !this.links.haveGivenUp) await this.#catchUp();
    await this.#inTurn(() => {
      if (link.outage) throw new Unavailable(link.outage.message);
      return link.attempt(() => store.write(plan).catch(refuse));
    });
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
function diagnose(error: unknown): "down" | null {
  return isDown(error) || error instanceof Vanished || errnoOf(error) !== undefined ? "down" : null;
}
