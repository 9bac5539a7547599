// What operators remember: the store's port, its adapters, and the cache in front of them.
export * from "./edits.ts";
export * from "./level-store.ts";
export * from "./space.ts";
export * from "./state.ts";
export * from "./store.ts";
export * from "./sweep.ts";

export const loadRedis = () => import("./redis-store.ts");
export const loadRedisShards = () => import("./redis-shards.ts");
