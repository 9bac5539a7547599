import { Agenda } from "./agenda.ts";
import { preloadCatalog, type Sku } from "./catalog.ts";
import { Clock, DAY_MS } from "./clock.ts";
import { Database } from "./database.ts";
import type { SimulatedRecord } from "./delivery.ts";
import type { ShopOptions } from "./options.ts";
import { type Activity, type Offer, preloadActivities, preloadCoupons } from "./promotions.ts";
import { Random } from "./random.ts";
import { type Province, preloadDictionary, preloadProvinces } from "./reference.ts";
import { ABUSIVE, inventPerson, ORDINARY, type User } from "./users.ts";

/**
 * Something that unfolds over time, such as a visit or an order. It yields the milliseconds to wait before
 * it goes on, and whatever it changes between two waits is one database transaction.
 */
export type Story = Generator<number, void, void>;

const USERS_PER_ABUSER: number = 1_000;

/** Everything that stories share, and the loop that plays them in order of time. */
export class Shop {
  readonly options: ShopOptions;
  readonly random: Random;
  readonly clock: Clock;
  readonly database: Database;
  readonly provinces: readonly Province[];
  readonly skus: readonly Sku[];
  readonly coupons: readonly Offer[];
  readonly activities: readonly Activity[];
  /** Those who registered before the start. Later ones are known only to their devices. */
  readonly users: readonly User[];
  recordCount: number = 0;
  changeCount: number = 0;
  readonly #stories = new Agenda<Story>();
  /** No step of a story logs more than one record. */
  #logged: string | undefined;

  constructor(options: ShopOptions) {
    this.options = options;
    this.random = new Random(options.seed, "shop");
    this.clock = new Clock(options.startMs, options.timezone);
    this.database = new Database(this.clock, options.firstId);
    this.provinces = preloadProvinces(this.database);
    this.skus = preloadCatalog(this.database, this.random, options.skus);
    this.coupons = preloadCoupons(this.database, options.startMs);
    this.activities = preloadActivities(this.database, options.startMs);
    this.users = Array.from({ length: options.users }, (_, index) => this.#preloadUser(index));
    preloadDictionary(this.database);
  }

  begin(story: Story): void {
    this.#stories.add(this.clock.nowMs, story);
  }

  log(line: string): void {
    this.#logged = line;
  }

  *play(): Generator<SimulatedRecord> {
    for (let due = this.#stories.take(); due; due = this.#stories.take()) {
      const { atMs, item: story } = due;
      this.clock.nowMs = atMs;
      const step = story.next();
      if (!step.done) this.#stories.add(atMs + step.value, story);
      const changes = this.database.commit();
      this.recordCount += changes.length + (this.#logged ? 1 : 0);
      this.changeCount += changes.length;
      for (const line of changes) yield { source: "cdc", line, sendAtMs: atMs };
      if (this.#logged) yield { source: "applog", line: this.#logged, sendAtMs: atMs };
      this.#logged = undefined;
    }
  }

  #preloadUser(index: number): User {
    const { database, random, options } = this;
    const registeredMs = options.startMs - DAY_MS - Math.floor(700 * DAY_MS * (1 - index / options.users));
    const vices =
      index % USERS_PER_ABUSER === 41 ? Math.floor(index / USERS_PER_ABUSER) % ABUSIVE.length : -1;
    return {
      row: database.preload("user_info", inventPerson(random, registeredMs)),
      province: random.pickPopular(this.provinces),
      habits: ABUSIVE[vices] ?? ORDINARY,
      cart: [],
    };
  }
}
