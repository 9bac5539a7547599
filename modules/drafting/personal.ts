// Which fields look as if they say who somebody is, or how to reach or impersonate them.
import { fieldName, lettersOf } from "../ingestion/mod.ts";
import { isMoneyName } from "../routing/mod.ts";
import type { Shape } from "./personal-values.ts";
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
  "(vor|nach|familien|kunden)name|pr[eé]nom|nom_de_famille|apellidos?|cognome|t[eé]l[eé](phone|fono?)|telefonnummer|handy|courriel",
  "(liefer|rechnungs)?(adresse|anschrift)|stra(ss|ß)e|direcci[oó]n|indirizzo|geburts(datum|tag)|date_de_naissance",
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
/** With small numbers in it, such a column counts or measures something. */
const CHANNEL = /(mobile|phone|mail|salt|手机|电话|微信)$/;
const PHONE_NUMBER_LEAST = 1e6;

/** Where an id or an amount has such a shape, it is by chance. */
const ID_OR_ORDER = /id$|order|sku|单号|编号/;
const MEANS_IT: Partial<Record<Shape, (name: string) => boolean>> = {
  "people's names": (name) => A_PERSON.test(name),
  "phone numbers": (name) => !isMoneyName(name),
  "mobile numbers": (name) => !isMoneyName(name) && !ID_OR_ORDER.test(name),
  "card numbers": (name) => !ID_OR_ORDER.test(name),
  "IP addresses": (name) => !name.includes("version"),
};

/** Null if it does not look personal. */
function whyPersonal(field: Field, table: string, fields: readonly Field[]): string | null {
  const name = fieldName(field.name);
  const isTally = CHANNEL.test(name) && field.values > 0 && field.sizes.greatest < PHONE_NUMBER_LEAST;
  const isNamedSo = PERSONAL_NAME.test(name) || PERSONAL_NAME_ZH.test(name);
  if (isNamedSo && !isTally && !field.isAllFlags) return "by its name";
  if (field.personal.mentioned) return `it holds ${field.personal.mentioned}`;
  const isOfPeople = (): boolean =>
    ABOUT_PEOPLE.test(fieldName(table)) ||
    fields.some(({ path }) => OF_A_PERSON.test(fieldName(`${path[0]}`)));
  if (/^(name|名称)$/.test(name) && isOfPeople()) return "it names people";
  const shape = field.personal.shapes.find((shape) => MEANS_IT[shape]?.(name) ?? true);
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
  // A header's second `contact` is read as `contact_5`, but removed along with the first.
  for (const [at, field] of fields.entries()) {
    const first = reasons.keys().find(({ name }) => field.name === `${name}_${at + 1}`);
    if (first && !reasons.has(field)) reasons.set(field, `it goes with ${first.name}`);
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
