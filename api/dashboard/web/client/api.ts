import { signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import { token } from "./preferences.ts";

export interface Failure {
  readonly code: string;
  readonly message: string;
}

/** The last reply, which stays on the screen while the next is `pending`. */
export interface Loaded<T> {
  readonly body?: T;
  readonly error?: Failure;
  readonly pending?: boolean;
}

export const needsToken = signal(false);

/** Relative to the page, which may be behind a path prefix. */
export const urlOf = (path: string): string => new URL(`.${path}`, location.href).href;

/** Throws an error with a `code` unless the reply is a success. */
export async function request(path: string, init: RequestInit, secret = token.peek()): Promise<Response> {
  const headers = {
    "Content-Type": "application/json",
    // Keeps the browser's own password box away.
    "X-Requested-With": "fetch",
    ...(secret && { Authorization: `Bearer ${secret}` }),
  };
  const response = await fetch(urlOf(path), { ...init, headers });
  if (response.ok) return response;
  if (response.status === 401 && secret === token.peek()) needsToken.value = true;
  // A proxy's errors are not JSON.
  const { error = { message: `HTTP ${response.status}` } } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error.message), { code: error.code });
}

export async function call<T>(path: string, method = "GET", body?: unknown, secret?: string): Promise<T> {
  return (await request(path, { method, body: JSON.stringify(body) }, secret)).json();
}

/** Asks once, and again whenever the path, the body to post or `revision` changes. */
export function useCall<T>(path: string, revision?: unknown, posted?: unknown): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({ pending: true });
  useEffect(() => {
    let isWanted = true;
    call<T>(path, posted ? "POST" : "GET", posted).then(
      (body) => isWanted && setLoaded({ body }),
      (error) => isWanted && setLoaded({ error }),
    );
    return () => {
      isWanted = false;
    };
  }, [path, revision, JSON.stringify(posted)]);
  return loaded;
}
