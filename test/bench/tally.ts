const ORDER = '{"database":"gmall","table":"order_info"';
const ORDER_LINE = '{"database":"gmall","table":"order_detail"';

/** What the warehouse must answer, worked out from the input, so that a fast wrong run cannot pass. */
export class Tally {
  logs = 0;
  /** Hashes, with their repeats. A Set of tens of millions would take longer than the simulator does. */
  #pages = new BigUint64Array(1024);
  #pageCount = 0;
  #centsByOrder = new Map();
  #orderByLine = new Map();

  add(source, line) {
    if (source === "applog") {
      this.logs++;
      if (!line.includes('"page":')) return;
      if (this.#pageCount === this.#pages.length)
        this.#pages = new BigUint64Array(this.#pages.buffer.transfer(2 * this.#pages.byteLength));
      this.#pages[this.#pageCount++] = Bun.hash(line);
    } else if (line.startsWith(ORDER)) {
      const { id, total_amount } = JSON.parse(line).data;
      this.#centsByOrder.set(id, Math.round(total_amount * 100));
    } else if (line.startsWith(ORDER_LINE)) {
      const { id, order_id } = JSON.parse(line).data;
      this.#orderByLine.set(id, order_id);
    }
  }

  get expected() {
    const pages = this.#pages.subarray(0, this.#pageCount).sort();
    const pageViews = pages.reduce((count, hash, at) => count + (hash !== pages[at - 1]), 0);
    const cents = this.#centsByOrder.values().reduce((sum, amount) => sum + amount, 0);
    return { pageViews, orders: this.#centsByOrder.size, amount: cents / 100 };
  }

  /** With the lines whose order has come. */
  get totals() {
    const lines = this.#orderByLine.values().reduce((count, id) => count + this.#centsByOrder.has(id), 0);
    return { ...this.expected, lines };
  }
}
