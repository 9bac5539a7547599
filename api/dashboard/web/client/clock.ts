// The warehouse's time. The viewer's own clock and zone never decide what "today" is.
import { computed, signal } from "@preact/signals";

export const timezone = signal("UTC");
export const nowMs = signal(Date.now());
let skewMs = 0;

setInterval(() => setClock(Date.now() + skewMs), 1000);

export function setClock(serverMs: number): void {
  skewMs = serverMs - Date.now();
  nowMs.value = serverMs;
}

/** Such as `2024-03-05T12:00:00`, in the warehouse's zone. Swedish writes times the ISO way. */
export const wallClock = (timeMs: number): string =>
  new Date(timeMs).toLocaleString("sv", { timeZone: timezone.value }).replace(" ", "T");

export const minute = computed(() => wallClock(nowMs.value).slice(0, 16));
export const today = computed(() => minute.value.slice(0, 10));
