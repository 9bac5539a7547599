const NUMERAL = /^([-+]?)(\d*)(?:\.(\d*))?(?:e([-+]?\d{1,3}))?$/i;

/** Digits this far past the last place are a double's noise, as in 0.30000000000000004. */
const NOISE = /^(?:0*$|0{6}|9{6})/;

/** A decimal numeral as a whole number of units of 10^-scale, or why it cannot be one. */
export function toUnits(numeral: string, scale: number): number | "not a number" | "too fine" | "too large" {
  const [, sign, whole = "", fraction = "", exponent = "0"] = NUMERAL.exec(numeral) ?? [];
  if (whole === "" && fraction === "") return "not a number";
  const point = whole.length + Number(exponent) + scale;
  const digits = "0".repeat(Math.max(0, -point)) + (whole + fraction).padEnd(point, "0");
  const rest = digits.slice(Math.max(0, point));
  if (!NOISE.test(rest)) {
    // Debezium widens a FLOAT's 3.14 to 3.140000104904175.
    const nearest = Math.round(Number(numeral) * 10 ** scale);
    return rest.length > 6 && Math.fround(nearest / 10 ** scale) === Number(numeral) ? nearest : "too fine";
  }
  const units = Number(digits.slice(0, Math.max(0, point))) + (rest[0] === "9" ? 1 : 0);
  if (!Number.isSafeInteger(units)) return "too large";
  return sign === "-" && units !== 0 ? -units : units;
}
