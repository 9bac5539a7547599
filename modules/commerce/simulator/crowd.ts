import type { Device } from "./app.ts";
import { reviseSku } from "./catalog.ts";
import { DAY_MS, MINUTE_MS, SECOND_MS } from "./clock.ts";
import { busyness } from "./rhythm.ts";
import type { Shop, Story } from "./shop.ts";
import { ORDINARY, type User } from "./users.ts";
import { visit } from "./visit.ts";

/** Roughly what a visit under way has still to send. It only smooths arrivals; the total does not rest on it. */
const RECORDS_PENDING_PER_VISIT: number = 6;
/** Enough for an abuser to come about ten times a day in the default shop. */
const ABUSER_VISIT_SHARE: number = 0.005;
/** A farm is one handset that many accounts sign in on, so it comes to the list of devices that claim coupons. */
const FARM = { everyDevices: 2_000, firstPlace: 100, accounts: 16 };

/** Decides who comes to the shop, and when. It keeps a fixed number of devices. */
export class Crowd {
  readonly #shop: Shop;
  readonly #devices: Device[];
  readonly #abusersDevices: Device[];
  /** Nobody makes two visits at once, which would have them fight over one cart. */
  readonly #present = new Set<User | Device>();
  #visitCount = 0;
  #lastSerial = 0;

  constructor(shop: Shop) {
    const { options, random, users } = shop;
    this.#shop = shop;
    this.#devices = Array.from({ length: options.devices }, (_, index) => {
      const owner = users[index] ?? (random.chance(0.75) ? random.pick(users) : undefined);
      const device = this.#createDevice(owner, -Infinity);
      const placeInFarm = (index % FARM.everyDevices) - FARM.firstPlace;
      const isFarmed = placeInFarm > 0 && placeInFarm < FARM.accounts;
      return isFarmed ? { ...device, serial: device.serial - placeInFarm } : device;
    });
    this.#abusersDevices = this.#devices.filter(({ owner }) => owner && owner.habits !== ORDINARY);
  }

  /** Lets a visitor in whenever the records sent fall behind the day's rhythm, whatever a visit yields. */
  *arrive(): Story {
    const shop = this.#shop;
    const { clock, options, random } = shop;
    const recordsPerMs = options.recordsPerDay / DAY_MS;
    const pauseMaxMs = Math.min(Math.ceil(4 / recordsPerMs), MINUTE_MS);
    let recordsDue = 0;
    yield SECOND_MS; // Maxwell's times are whole seconds, and no change should tie with the bootstrap.
    while (true) {
      const pauseMs = random.between(1, pauseMaxMs);
      yield pauseMs;
      recordsDue += pauseMs * recordsPerMs * busyness(clock.wallMs(clock.nowMs));
      while (shop.recordCount + this.#visitCount * RECORDS_PENDING_PER_VISIT < recordsDue) {
        this.#admit(this.#nextDevice());
        if (random.chance(0.003)) reviseSku(shop);
      }
    }
  }

  #nextDevice(): Device {
    const { clock, random } = this.#shop;
    const isAbuser = this.#abusersDevices.length > 0 && random.chance(ABUSER_VISIT_SHARE);
    const devices = isAbuser ? this.#abusersDevices : this.#devices;
    const slot = random.between(0, devices.length - 1);
    const device = devices[slot];
    if (!device || this.#present.has(device) || this.#present.has(device.owner ?? device)) {
      return this.#createDevice(undefined, clock.today);
    }
    if (isAbuser || random.chance(0.96)) return device;
    // Usually its owner has a new phone; otherwise one customer has left and a stranger has come.
    const replacement = this.#createDevice(random.chance(0.7) ? device.owner : undefined, clock.today);
    devices[slot] = replacement;
    return replacement;
  }

  #admit(device: Device): void {
    this.#visitCount++;
    this.#present.add(device).add(device.owner ?? device);
    this.#shop.begin(this.#stay(device));
  }

  *#stay(device: Device): Story {
    yield* visit(this.#shop, device);
    this.#present.delete(device);
    this.#present.delete(device.owner ?? device);
    this.#visitCount--;
  }

  #createDevice(owner: User | undefined, firstDay: number): Device {
    const province = owner?.province ?? this.#shop.random.pickPopular(this.#shop.provinces);
    return { serial: ++this.#lastSerial, province, firstDay, owner };
  }
}
