/** Half of a surrogate pair has no UTF-8, and decoders drop a leading byte order mark, so neither would come back as stored. */
export function storable(text: string): string {
  return text.toWellFormed().replace(/^\ufeff+/, "");
}

const HIGH_SURROGATES = /[\ud800-\udbff]/g;

/** In code points, as SQL counts. */
export const lengthOf = (text: string): number => text.length - (text.match(HIGH_SURROGATES)?.length ?? 0);
