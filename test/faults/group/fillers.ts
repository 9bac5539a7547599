import { expect } from "bun:test";
import { Redis } from "ioredis";

/** Ways to have a server refuse writes, or take them again, as it does at the end of its memory or disk. */
export const FILLERS = {
  async redis(url, isFull) {
    const redis = new Redis(url);
    await redis.config("SET", "maxmemory", isFull ? "1" : "0").finally(() => redis.disconnect());
  },

  async elasticsearch(url, isFull) {
    const body = JSON.stringify({ "index.blocks.read_only_allow_delete": isFull });
    const headers = { "Content-Type": "application/json" };
    expect((await fetch(`${url}/*/_settings`, { method: "PUT", headers, body })).status).toBe(200);
  },
};
