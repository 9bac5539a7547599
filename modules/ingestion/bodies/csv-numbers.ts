const SPACED = /^[-+]?\d{1,3}(?:[\s']\d{3})+(?:[.,]\d+)?$/;
const WITH_POINT = /^[-+]?\d{1,3}(?:,\d{3})+\.\d+$/;
const WITH_COMMA = /^[-+]?\d{1,3}(?:\.\d{3})+,\d+$/;
const ONE_MARK_BEFORE_THREE = /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/;

/**
 * A number as a spreadsheet shows it, in plain digits. Null if its one mark could as well set off thousands as decimals.
 * Spreadsheets separate cells with semicolons where the comma is the decimal mark.
 */
export function plainNumber(cell: string, delimiter: string): string | null {
  const shown = cell.normalize("NFKC");
  if (WITH_POINT.test(shown)) return shown.replaceAll(",", "");
  if (WITH_COMMA.test(shown)) return shown.replaceAll(".", "").replace(",", ".");
  if (SPACED.test(shown)) return shown.replaceAll(/[\s']/g, "").replace(",", ".");
  if (delimiter !== ";") return shown;
  return ONE_MARK_BEFORE_THREE.test(shown) ? null : shown.replace(/^([-+]?\d+),(\d+)$/, "$1.$2");
}
