import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { RUNTIMES, runFreshet } from "../../support/process.ts";
import { apiOver } from "../../support/warehouse.ts";
import { Broken, unlessStuck, within } from "./patience.ts";

const [BUN, MAIN] = RUNTIMES.bun;
const PRELOADED = [BUN, "--preload", join(import.meta.dirname, "preload.ts"), MAIN];
const DRAIN_MS_MAX = 10_000;

/** One place in the group: a data folder, and the process that runs in it now. */
export class Member {
  /** Set while it can be expected to answer. */
  url = null;
  #process;
  #lines;
  #mayEnd = true;
  #gone = new AbortController();

  /** `run` has the `settings`, the `folder`, the servers' `outages`, and the way to `fail`. */
  constructor(name, run) {
    Object.assign(this, { name, run });
  }

  /** Its requests end once the process is killed or paused. */
  get api() {
    const [url, { signal }] = [this.url, this.#gone];
    return apiOver((path, init) => fetch(url + path, { ...init, signal, timeout: false }));
  }

  /** Starts it again, as a supervisor would, if a server's fault stops the start. */
  async start() {
    const { settings, folder, outages, signal } = this.run;
    signal.throwIfAborted();
    const wasCalm = outages.watch();
    const own = { ...settings, FRESHET_DATA_DIR: join(folder, this.name) };
    const { child, exited } = runFreshet(["serve"], own, PRELOADED);
    this.#process = { child, exited };
    child.stdin.on("error", () => {});
    createInterface(child.stderr).on("line", (line) => {
      appendFileSync(join(folder, `${this.name}.log`), `${line}\n`);
      // No fault takes anything from Kafka or the sink, and the rebuild would hide what went wrong.
      if (line.includes("until they have been rebuilt"))
        this.run.fail(new Broken(`${this.name} has found the tables unsound: ${line}`));
    });
    this.#lines = createInterface(child.stdout);
    const said = await unlessStuck(`the start of ${this.name}`, Promise.race([this.#nextLine(), exited]));
    if (typeof said !== "string") {
      if (wasCalm() || !/Cannot use | is down/.test(said.stderr)) throw this.#endedBy(said, "as it started");
      await outages.over();
      return this.start();
    }
    this.#mayEnd = false;
    exited.then((end) => this.#mayEnd || this.run.fail(this.#endedBy(end, "by itself")));
    this.#answersAt(/http:\S+\d/.exec(said)[0]);
  }

  /** Sends the signal at a step of a batch, or at once. False if no batch came to that step in time. */
  async strike(signal, step) {
    const { child, exited } = this.#process;
    this.#mayEnd = signal === "SIGKILL";
    if (step) {
      if (!(await this.order({ signal, step }))) {
        this.#mayEnd = false;
        return false;
      }
    } else child.kill(signal);
    const { url } = this;
    this.#answersAt(null);
    if (signal === "SIGSTOP")
      return () => {
        child.kill("SIGCONT");
        this.#answersAt(url);
      };
    const end = await exited;
    if (child.signalCode !== "SIGKILL") throw this.#endedBy(end, "by itself");
    return true;
  }

  /** Has the preloaded script strike from within, and says whether it did. */
  order(what) {
    const { child, exited } = this.#process;
    child.stdin.write(`${JSON.stringify(what)}\n`);
    return Promise.race([this.#nextLine().then((said) => said === "struck"), exited.then(() => true)]);
  }

  /** SIGTERM. */
  async leave() {
    const { child, exited } = this.#process;
    this.#mayEnd = true;
    this.url = null;
    child.kill("SIGTERM");
    const end = await within(DRAIN_MS_MAX, exited, () => null);
    if (!end) throw new Broken(`${this.name} did not exit within ${DRAIN_MS_MAX / 1000} s of SIGTERM`);
    if (end.code !== 0) throw this.#endedBy(end, "after SIGTERM");
  }

  async [Symbol.asyncDispose]() {
    this.#mayEnd = true;
    this.#process?.child.kill("SIGKILL");
    await this.#process?.exited;
  }

  #answersAt(url) {
    this.url = url;
    this.#gone.abort();
    this.#gone = new AbortController();
  }

  async #nextLine() {
    return (await once(this.#lines, "line"))[0];
  }

  #endedBy({ code, stderr }, when) {
    const last = stderr.trim().split("\n").slice(-20).join("\n");
    return new Broken(
      `${this.name} exited ${when}, with ${code ?? this.#process.child.signalCode}:\n${last}`,
    );
  }
}
