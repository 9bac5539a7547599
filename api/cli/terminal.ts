/** Users' text must not send commands to the terminal. */
export function printable(text: string): string {
  return text.replaceAll(/\p{Cc}/gu, " ");
}

/** Resolves once the text is written, so that an exit cannot cut it short. */
export function print(text: string): Promise<unknown> {
  return new Promise((written) => process.stdout.write(text.endsWith("\n") ? text : `${text}\n`, written));
}
