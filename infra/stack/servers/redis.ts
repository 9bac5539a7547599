import { join } from "node:path";
import { debianLibraries, debianPackage } from "../registries.ts";
import type { Server } from "../server.ts";

export const redis: Server = {
  package: debianPackage("redis", ["redis-server", "redis-tools"]),
  async prepare({ home, port }, { config = [] }) {
    const flags = ["--bind", "127.0.0.1", "--port", String(port), "--appendonly", "yes", "--save", ""];
    return {
      url: `redis://127.0.0.1:${port}`,
      command: [join(home, "usr/bin/redis-server"), ...flags, ...config],
      env: debianLibraries(home),
    };
  },
  isReady: ({ log }) => log.includes("Ready to accept connections"),
  settings: (url) => ({ FRESHET_REDIS_URL: url }),
};
