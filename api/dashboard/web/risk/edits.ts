import { signal } from "@preact/signals";
import { call, type Loaded, useCall } from "../client/api.ts";
import { minute } from "../client/clock.ts";
import { token } from "../client/preferences.ts";

const edits = signal(0);

export async function edit(method: "PUT" | "DELETE", path: string, body?: object): Promise<void> {
  await call(`/v1/risk/${path}`, method, body);
  edits.value++;
}

/** Asks again after each edit here, and each minute for new records and the edits of others. */
export function useRisk<T>(path: string): Loaded<{ readonly data: T }> {
  return useCall(path, `${edits.value} ${minute.value} ${token.value}`);
}
