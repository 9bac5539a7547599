export type DecimalMark = "point" | "comma";

/** Digits in threes, or in India's twos and a last three. */
const grouped = (marks: string): string => String.raw`[1-9]\d{0,2}(?:[${marks}]\d{2,3})*[${marks}]\d{3}`;
const numeral = (thousands: string, decimal: string): RegExp =>
  new RegExp(String.raw`^(\d*|${grouped(`${thousands} '’`)})(?:[${decimal}](\d+))?(e[-+]?\d+)?$`, "i");
const NUMERALS = [
  ["point", numeral(",", ".")],
  ["comma", numeral(".", ",")],
] as const;

const CODE = "EUR|USD|GBP|CHF|CNY|RMB|JPY|SEK|NOK|DKK|PLN|CZK|kr|zł|Kč";
const CURRENCY = new RegExp(
  String.raw`^([-+(]?) ?(?:\p{Sc} ?|(?:${CODE}) )| ?(?:\p{Sc}|元|${CODE})(?=\)?$)`,
  "u",
);
/** As in `12,-` and `12.–`. */
const NO_CENTS = /(?<=\d[.,])[-–]{1,2}$/;
/** How a spreadsheet's accounting format shows zero. */
const ZERO = /^(?:\p{Sc} *-|- *\p{Sc})$/u;
const NEGATIVE = /^(?:[-−](.+)|\((.+)\)|(.+)-)$/;

/** A number as a spreadsheet shows it, in plain digits, for each decimal mark under which it is one. */
export function numberReadings(cell: string): Map<DecimalMark, string> {
  const shown = cell.normalize("NFKC").replace(ZERO, "0").replace(CURRENCY, "$1").replace(NO_CENTS, "00");
  const negated = NEGATIVE.exec(shown)?.slice(1).join("");
  const readings = new Map<DecimalMark, string>();
  for (const [mark, pattern] of NUMERALS) {
    const [, whole = "", fraction = "", exponent = ""] =
      pattern.exec(negated ?? shown.replace(/^\+/, "")) ?? [];
    if (whole === "" && fraction === "") continue;
    const digits = (whole.replaceAll(/\D/g, "") || "0") + (fraction && `.${fraction}`);
    readings.set(mark, (negated ? "-" : "") + digits + exponent);
  }
  return readings;
}
