import { urlOf } from "../client/api.ts";
import { token } from "../client/preferences.ts";

const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** A POST for a POSIX shell. It names a variable for the token, since commands get pasted around. */
export function curl(path: string, body: string): string {
  const authorization = token.value ? ['-H "Authorization: Bearer $FRESHET_TOKEN"'] : [];
  return [`curl ${quoted(urlOf(path))}`, ...authorization, `--data-binary ${quoted(body)}`].join(" \\\n  ");
}
