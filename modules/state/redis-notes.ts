import { randomUUID } from "node:crypto";
import type { RedisServer } from "./redis-server.ts";
import type { Notes } from "./store.ts";

const WEIGHT_MAX = 4 * 2 ** 20;
/** What a note weighs beside its bytes, so that small ones are not too many to read at once. */
const TARE = 1024;

/** The hash has each note under its number, from past `dropped` up to `last`. */
const APPEND = `
  for _, text in ipairs(ARGV) do
    redis.call('HSET', KEYS[1], redis.call('HINCRBY', KEYS[1], 'last', 1), text)
    local weight = redis.call('HINCRBY', KEYS[1], 'weight', #text + ${TARE})
    while weight > ${WEIGHT_MAX} do
      local oldest = redis.call('HINCRBY', KEYS[1], 'dropped', 1)
      weight = redis.call('HINCRBY', KEYS[1], 'weight', -redis.call('HSTRLEN', KEYS[1], oldest) - ${TARE})
      redis.call('HDEL', KEYS[1], oldest)
    end
  end`;

const AFTER = `
  redis.call('HSETNX', KEYS[1], 'id', ARGV[3])
  local id, dropped, last = unpack(redis.call('HMGET', KEYS[1], 'id', 'dropped', 'last'))
  local seen, texts = tonumber(ARGV[2]), {}
  last = tonumber(last or 0)
  if id ~= ARGV[1] or seen < tonumber(dropped or 0) or seen > last then return {id, last} end
  for number = seen + 1, last do texts[number - seen] = redis.call('HGET', KEYS[1], number) end
  return {id, last, texts}`;

export function redisNotes(server: RedisServer, key: string): Notes {
  const { redis } = server;
  return {
    append: async (texts) => void (await server.attempt(() => redis.eval(APPEND, 1, key, ...texts))),
    async after(cursor) {
      const reply = await server.attempt(() =>
        redis.eval(AFTER, 1, key, cursor?.id ?? "", cursor?.number ?? 0, randomUUID()),
      );
      const [id, number, texts = null] = reply as [string, number, string[]?];
      return { cursor: { id, number }, texts };
    },
    pin: async (text) => void (await server.attempt(() => redis.hset(key, "pinned", text))),
    pinned: () => server.attempt(() => redis.hget(key, "pinned")),
  };
}
