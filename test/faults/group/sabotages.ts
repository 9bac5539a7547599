import { Board } from "../../../modules/group/board.ts";
import { Dispatch } from "../../../modules/group/dispatch.ts";
import { Journal } from "../../../modules/group/journal.ts";
import { Fenced } from "../../../modules/links/mod.ts";
import { RedisStore } from "../../../modules/state/redis-store.ts";
import { STEPS, wrap } from "./steps.ts";

const ifFenced = (instead) => (error) => (error instanceof Fenced ? instead() : Promise.reject(error));

/** Ways to break the processes, each with the faults, and how many, that should then give a wrong answer. */
export const SABOTAGES = {
  /** A batch's parcels go out before its mark is journalled. Rows that did so would be found, and rebuilt. */
  "commit-order": {
    shownBy: `SIGKILL ${STEPS.unmarked}`,
    count: 6,
    apply() {
      const contents = new WeakMap();
      wrap(Dispatch, "write", (call, mark, _tables, parcels = []) => {
        contents.set(mark, parcels);
        return call();
      });
      wrap(Dispatch, "record", async function (call, mark) {
        await this.send(mark, contents.get(mark));
        await call();
      });
    },
  },

  /** Neither the journal, the board nor the state stops a process whose shard has been taken over. */
  fencing: {
    shownBy: "and then killed",
    count: 1,
    apply() {
      wrap(Journal, "isClaimedBefore", async () => false);
      wrap(Board, "isSuperseded", () => false);
      wrap(RedisStore, "commit", (call) => call().catch(ifFenced(() => {})));
      wrap(RedisStore, "read", function (call, space, keys) {
        const get = async (key) =>
          (await this.server.redis.hgetBuffer(this.key, `${space}\0${key}`)) ?? undefined;
        return call().catch(ifFenced(() => Promise.all(keys.map(get))));
      });
    },
  },
};
