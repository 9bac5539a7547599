// One generation across several processes: its shards, their journals, and how far the whole has come.
export * from "./parts.ts";
export * from "./shared-storage.ts";
