// Reading and writing times, in a zone that is never the host's.
export * from "./wall-clock.ts";
export * from "./zone.ts";
