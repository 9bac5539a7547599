/** A server cannot be used as it is set up. The message says what to change, so no stack trace is shown. */
export class ServerError extends Error {
  override readonly name: string = "ServerError";
}

/** Another process has taken over what this one was writing. */
export class Fenced extends ServerError {
  override readonly name = "Fenced";
}

/** A server no longer holds all that it was given of a generation. The first sentence says what is gone. */
export class Lost extends ServerError {}

/** A server is down or full for now. The same call may work later. */
export class Unavailable extends Error {
  override readonly name = "Unavailable";
}

/** LevelDB, DuckDB and SQLite pass on only the system's words for it, or their own. */
const NO_ROOM = /No space left on device|quota exceeded|File too large|database or disk is full/i;

/** Whether a write to a local file failed for want of room, here or in what caused this error. */
export function isDiskFull(error: unknown): boolean {
  if (!(error instanceof Error) || error instanceof ServerError || error instanceof Unavailable) return false;
  const { code = "", message, cause } = error as NodeJS.ErrnoException;
  if (error instanceof SuppressedError) return [error.error, error.suppressed].some(isDiskFull);
  return ["ENOSPC", "EDQUOT", "EFBIG"].includes(code) || NO_ROOM.test(message) || isDiskFull(cause);
}

/** Some errors of sockets have only a code, or only the errors that they gather. */
export function reasonOf(error: unknown): string {
  if (error instanceof AggregateError && error.errors.length > 0) return reasonOf(error.errors[0]);
  const { message, code } = error as NodeJS.ErrnoException;
  return (message || code || String(error)).slice(0, 500);
}
