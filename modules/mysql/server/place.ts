/** A place in the binlog, between two transactions. */
export interface Place {
  readonly file: string;
  readonly offset: number;
}

/** When something was read: it shows every change up to this place. The time is the server's. */
export interface Reading extends Place {
  readonly timeMs: number;
}

export function fileNumberOf({ file }: Place): number {
  return Number(file.slice(file.lastIndexOf(".") + 1));
}

export function isBefore(a: Place, b: Place): boolean {
  return (fileNumberOf(a) - fileNumberOf(b) || a.offset - b.offset) < 0;
}

export function showPlace({ file, offset }: Place): string {
  return `${file}:${offset}`;
}
