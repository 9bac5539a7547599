// The page's one stream, which follows whichever paths its components are showing.
import { signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import { type Failure, type Loaded, needsToken, request } from "./api.ts";
import { setClock } from "./clock.ts";
import { eventsOf } from "./events.ts";

const RETRY_MS = 2000;
/** Three of the server's heartbeats. */
const SILENCE_MAX_MS = 15_000;
/** Lets a whole page mount before its paths are sent. */
const GATHER_MS = 20;

interface Listener {
  readonly path: string;
  tell(reply: Loaded<never>): void;
}

type Message =
  { now: number; stale_seconds: number } | { path: string; status: number; body: { error: Failure } };

/** When the server was last heard, if the stream has broken since. */
export const lostAtMs = signal<number | null>(null);
/** Why the server would not open the stream, if it said. */
export const refusal = signal("");
/** How long the server has put off refreshing the page's answers, to keep up with its input. */
export const staleSeconds = signal(0);

const listeners = new Set<Listener>();
let connection = new AbortController();
let nextAttempt: number | undefined;
let heardAtMs = Date.now();

function reconnectIn(delayMs: number): void {
  connection.abort();
  clearTimeout(nextAttempt);
  nextAttempt = setTimeout(connect, delayMs);
}

/** A hidden tab lets go, since a browser opens only six connections to a host. */
async function connect(): Promise<void> {
  if (listeners.size === 0 || document.hidden || needsToken.value) return;
  connection = new AbortController();
  const { signal } = connection;
  const expectNews = (): void => {
    clearTimeout(nextAttempt);
    nextAttempt = setTimeout(lose, SILENCE_MAX_MS);
  };
  try {
    expectNews();
    const paths = [...new Set([...listeners].map(({ path }) => path))];
    const response = await request("/v1/live", { method: "POST", body: JSON.stringify({ paths }), signal });
    for await (const message of eventsOf<Message>(response)) {
      if (signal.aborted) return;
      expectNews();
      receive(message);
    }
  } catch (error) {
    // The browser's own errors say nothing that helps.
    if (typeof (error as Failure).code === "string") refusal.value = (error as Failure).message;
  }
  if (!signal.aborted) lose();
}

function lose(): void {
  lostAtMs.value = heardAtMs;
  reconnectIn(RETRY_MS);
}

function receive(message: Message): void {
  lostAtMs.value = null;
  refusal.value = "";
  if ("now" in message) {
    heardAtMs = message.now;
    staleSeconds.value = message.stale_seconds;
    setClock(message.now);
    return;
  }
  const reply = message.status === 200 ? { body: message.body as never } : { error: message.body.error };
  for (const listener of listeners) if (listener.path === message.path) listener.tell(reply);
}

document.addEventListener("visibilitychange", () => reconnectIn(0));

/** The path's answer, kept up to date. When the path changes, the old answer stays until the new one comes. */
export function useLive<T>(path: string): Loaded<T> {
  const [latest, setLatest] = useState<Loaded<T> & { path?: string }>({});
  useEffect(() => {
    const listener: Listener = { path, tell: (reply) => setLatest({ ...reply, path }) };
    listeners.add(listener);
    reconnectIn(GATHER_MS);
    return () => {
      listeners.delete(listener);
      reconnectIn(GATHER_MS);
    };
  }, [path]);
  return { ...latest, pending: latest.path !== path };
}
