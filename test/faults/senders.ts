import { expect } from "bun:test";
import { post } from "../exactness/delivery.ts";
import { times } from "../exactness/random.ts";

const SENDER_COUNT = 4;

/** Concurrent senders that resend a batch until it is acknowledged, and never after. */
export class Senders {
  waiting = [];
  acknowledged = [];

  /** Sends until nothing waits or the server is gone. `afterEach` is awaited after each acknowledgement. */
  async sendTo(server, afterEach = () => {}) {
    const send = async () => {
      while (this.waiting.length > 0) {
        const batch = this.waiting.shift();
        const reply = await post(server, batch, batch.waits)
          .then(async (response) => ({ status: response.status, ...(await response.json()) }))
          .catch(() => null);
        if (!reply || reply.status === 429) {
          this.waiting.unshift(batch);
          if (!reply) return;
          await Bun.sleep(50);
          continue;
        }
        expect(reply).toMatchObject({ status: 200, rejected: 0 });
        this.acknowledged.push(batch);
        await afterEach();
      }
    };
    await Promise.all(times(SENDER_COUNT, send));
  }
}
