// Which fields look as if they say who somebody is, or how to reach or impersonate them.
import { fieldName, lettersOf } from "../ingestion/mod.ts";
import { isMoneyName } from "../routing/mod.ts";
import type { Field } from "./survey.ts";

const PEOPLE =
  "customer|client|user|member|employee|staff|contact|person|people|patient|student|driver|buyer|guest|passenger|" +
  "recipient|receiver|consignee|subscriber|author|owner|manager|sales_?person|sales_rep|card_?holder|account_holder";
const PEOPLE_ZH = "客户|顾客|用户|会员|员工|买家|患者|学生|司机|联系人|收货人|收件人|负责人|业务员|销售员";

/** Each ends the name, so that `email_count` and `phone_model` are not among them. */
const ENDINGS = [
  "e_?mail|mail_?box|(tele|cell_?|mobile_?)?phone|mobile|tel|fax|whats_?app|we_?chat(_id)?|open_?id|qq",
  "address|addr|street|ip|ipv[46]|imei|licen[cs]e_plate|photo|avatar",
  `(first|last|middle|full|given|family|real|nick|login|legal|maiden|sur|fore|ship|shipping|billing|${PEOPLE})_?name`,
  "consignee|birthday|birth_?date|date_of_birth|dob",
  "ssn|social_security|passport|id_?card|national_id|tax_id|drivers?_licen[cs]e|iban|credit_card|cvv|cvc",
  "(card|bank_account)_(no|num|number)|bank_account|password(_hash)?|passwd|pwd|salt|secret|token|api_key",
];
const PERSONAL_NAME = new RegExp(`(^|_)(${ENDINGS.join("|")})(_?(no|num|number|line|home|work))?(_?\\d+)*$`);
const PERSONAL_NAME_ZH = new RegExp(
  `(姓名|名字|昵称|(${PEOPLE_ZH})名称?|[联聯][系絡]人|收[货件]人|联系方式|[电電][话話]|手[机機]|传真|[邮郵][箱件]|地址|住址|` +
    "身份证|证件|护照|银行[卡账]|卡号|车牌|微信|密[码碼]|生日|出生日期)([号號][码碼]?)?(_?\\d+)*$",
);
const ABOUT_PEOPLE = new RegExp(`(^|_)(${PEOPLE})s?(_|$)|${PEOPLE_ZH}`);
const A_PERSON = new RegExp(`(^|_)(${PEOPLE})$|(${PEOPLE_ZH})$`);
/** Only people have these. */
const OF_A_PERSON = /(^|_)(e_?mail|gender|sex|age|birthday|dob)(_|$)|邮箱|性别|年龄|生日/;
/** With small numbers in it, such a column counts visits or messages. */
const CHANNEL = /(mobile|phone|mail|手机|电话|微信)$/;
const PHONE_NUMBER_LEAST = 1e6;

/** Found anywhere in a value, also in free text. */
const EMAIL = /[\p{L}\d]@[\p{L}\d-]{1,63}(\.[\p{L}\d-]{1,63}){0,4}\.(?!png|jpe?g|webp|gif)\p{L}{2}/u;
const SHAPE_LENGTH_MAX = 45;

/** A column is of one of these if most of its values are. */
const SHAPES = {
  "phone numbers":
    /^(\+\d[\d ().-]{7,18}\d|\(\d{1,4}\)[\d .-]{6,12}\d|(1[ .-])?\d{3}[ .-]\d{3,4}[ .-]\d{4}|0\d{2,4}[ -]\d{3,4} ?\d{3,4})$/,
  "mobile numbers": /^(86)?1[3-9]\d{9}$/,
  "identity numbers": /^([1-8]\d{5}(19|20)\d\d[01]\d[0-3]\d{4}[\dx]|\d{3}-\d\d-\d{4})$/i,
  "bank accounts": /^[A-Z]{2}\d\d( ?[A-Z\d]{4}){3,7}( ?[A-Z\d]{1,3})?$/,
  "card numbers": { test: isCardNumber },
  "IP addresses": /^(\d{1,3}(\.\d{1,3}){3}|[\da-f]{4}(:[\da-f]{0,4}){3,7})$/i,
  "people's names": /^(\p{Lu}[\p{L}'.-]*,?( \p{L}[\p{L}'.-]*){1,3}|\p{sc=Han}{2,3})$/u,
};
type Shape = keyof typeof SHAPES;
const SHAPE_TESTS = Object.entries(SHAPES) as [Shape, Pick<RegExp, "test">][];

/** Past this many values, the share of each shape is known well enough. */
const SHAPES_SAMPLED = 10_000;

export class PersonalValues {
  hasEmail = false;
  #sampled = 0;
  readonly #counts = new Map<Shape, number>();

  get shapes(): Shape[] {
    return [...this.#counts].flatMap(([shape, count]) => (count >= this.#sampled / 2 ? shape : []));
  }

  add(text: string): void {
    this.hasEmail ||= text.includes("@") && EMAIL.test(text);
    if (this.#sampled === SHAPES_SAMPLED) return;
    this.#sampled++;
    for (const [shape, pattern] of text.length > SHAPE_LENGTH_MAX ? [] : SHAPE_TESTS)
      if (pattern.test(text)) this.#counts.set(shape, (this.#counts.get(shape) ?? 0) + 1);
  }
}

/** By Luhn's check digit. */
function isCardNumber(text: string): boolean {
  if (!/^[3-6]\d{3}([ -]?\d){11,15}$/.test(text)) return false;
  const digits = [...text.replaceAll(/\D/g, "")].map(Number).reverse();
  return digits.reduce((sum, digit, at) => sum + (at % 2 ? (2 * digit) % 9 || digit : digit), 0) % 10 === 0;
}

/** Null if it does not look personal. */
function whyPersonal(field: Field, table: string, fields: readonly Field[]): string | null {
  const name = fieldName(field.name);
  const isTally = CHANNEL.test(name) && field.values > 0 && field.sizes.greatest < PHONE_NUMBER_LEAST;
  if (isTally || field.likelyType === "flag") return null;
  if (PERSONAL_NAME.test(name) || PERSONAL_NAME_ZH.test(name)) return "by its name";
  if (field.personal.hasEmail) return "it holds email addresses";
  const isOfPeople = (): boolean =>
    ABOUT_PEOPLE.test(fieldName(table)) ||
    fields.some(({ path }) => OF_A_PERSON.test(fieldName(`${path[0]}`)));
  if (/^(name|名称)$/.test(name) && isOfPeople()) return "it names people";
  const shape = field.personal.shapes.find((shape) => {
    if (shape === "people's names") return A_PERSON.test(name);
    // Eleven digits may as well be an id or an amount.
    return shape !== "mobile numbers" || !(/id$|order|单号|编号/.test(name) || isMoneyName(name));
  });
  return shape ? `it holds ${shape}` : null;
}

export interface Secrecy {
  /** The names to declare secret. */
  readonly secrets: readonly string[];
  /** Why each field that those remove is removed. */
  readonly reasons: ReadonlyMap<Field, string>;
}

/** A secret's name is removed at any depth. So `customer.name` beside `product.name` takes all of `customer` with it. */
export function secrecyOf(table: string, fields: readonly Field[]): Secrecy {
  const reasons = new Map<Field, string>();
  for (const field of fields) {
    const reason = whyPersonal(field, table, fields);
    if (reason) reasons.set(field, reason);
  }
  const kept = fields.filter((field) => !reasons.has(field));
  const isUnder = ({ path }: Field, step: string): boolean => path.map(lettersOf).includes(lettersOf(step));
  const costsNothing = (step: string): boolean => !kept.some((field) => isUnder(field, step));
  const secrets = new Set(reasons.keys().map(({ path }) => path.findLast(costsNothing) ?? `${path[0]}`));
  for (const field of kept) {
    const secret = secrets.values().find((step) => isUnder(field, step));
    if (secret !== undefined) reasons.set(field, `it goes with ${secret}`);
  }
  return { secrets: [...secrets], reasons };
}
