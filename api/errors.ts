/** Freshet cannot start as it is set up. The message says what to change, so no stack trace is shown. */
export class SetupError extends Error {
  override readonly name: string = "SetupError";
}
