/** A server cannot be used as it is set up. The message says what to change, so no stack trace is shown. */
export class ServerError extends Error {
  override readonly name: string = "ServerError";
}

/** A server is down or full for now. The same call may work later. */
export class Unavailable extends Error {
  override readonly name = "Unavailable";
}

/** Some errors of sockets have only a code, or only the errors that they gather. */
export function reasonOf(error: unknown): string {
  if (error instanceof AggregateError && error.errors.length > 0) return reasonOf(error.errors[0]);
  const { message, code } = error as NodeJS.ErrnoException;
  return (message || code || String(error)).slice(0, 500);
}
