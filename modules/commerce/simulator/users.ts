import type { CartLine, HeldCoupon } from "./basket.ts";
import { DAY_MS } from "./clock.ts";
import type { Row } from "./database.ts";
import type { Random } from "./random.ts";
import type { Province } from "./reference.ts";
import type { Values } from "./schema.ts";

/** The chance of doing each thing, when the occasion comes. */
export interface Habits {
  readonly checksOut: number;
  readonly claimsCoupon: number;
  readonly spendsCoupon: number;
  readonly asksRefund: number;
  readonly reviewsBadly: number;
  readonly complains: number;
}

export interface User {
  readonly row: Row<"user_info">;
  readonly province: Province;
  readonly habits: Habits;
  readonly cart: CartLine[];
  /** Only the latest is remembered, as with people; the others lapse unused. */
  coupon?: HeldCoupon | undefined;
}

export const ORDINARY: Habits = {
  checksOut: 0.36,
  claimsCoupon: 0.08,
  spendsCoupon: 0.9,
  asksRefund: 0.05,
  reviewsBadly: 0.04,
  complains: 0.01,
};

/** Between them these fill every risk list, and those with two vices reach the blacklist. */
export const ABUSIVE: readonly Habits[] = [
  { ...ORDINARY, checksOut: 1, asksRefund: 0.9, complains: 0.7 },
  { ...ORDINARY, checksOut: 1, reviewsBadly: 0.95, complains: 0.6 },
  { ...ORDINARY, claimsCoupon: 0.9, spendsCoupon: 0.05 },
  { ...ORDINARY, checksOut: 1, claimsCoupon: 0.8, spendsCoupon: 0, asksRefund: 0.8 },
  { ...ORDINARY, checksOut: 1, reviewsBadly: 0.95 },
];

const SURNAMES: string[] = [..."王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗高"];
const GIVEN_NAMES: string[] = [..."安晨帆涵嘉岚霖墨宁沐然书桐望溪言遥悦知舟"];
const NICKNAMES: string[] = "橘子汽水 晚风 小满 爱睡觉的猫 山间来信 半糖 云朵收藏家 阿树".split(" ");

export function inventPerson(random: Random, registeredMs: number): Values<"user_info"> {
  const login = `shopper${random.digits(10)}`;
  const ageDays = Math.floor(365.25 * (16 + 60 * random.fraction() * random.fraction()));
  return {
    login_name: login,
    nick_name: random.pick(NICKNAMES),
    passwd: random.digits(32),
    name: random.pickPopular(SURNAMES) + random.pick(GIVEN_NAMES) + random.pick(GIVEN_NAMES),
    phone_num: `100${random.digits(8)}`, // No mobile number begins so.
    email: `${login}@mail.invalid`,
    head_img: `https://img.shop.invalid/face/${login}.jpg`,
    user_level: "1",
    birthday: new Date(registeredMs - ageDays * DAY_MS).toISOString().slice(0, 10),
    gender: random.chance(0.54) ? "F" : "M",
    create_time: registeredMs,
  };
}
