import type { Notices } from "../../../links/mod.ts";
import { LogGap } from "../log.ts";
import { topicOf } from "./catalog.ts";
import type { Notebook } from "./notebook.ts";

/** Consent is for the losses that are found at a start, not for whatever is lost while it stays set. */
const CONSENT_MS = 10 * 60_000;
const GAPS_SHOWN_MAX = 12;

/** Offsets that a reader needs and Kafka no longer has. */
export interface Gap {
  readonly key: string;
  /** `cut` is a partition that ends before offsets that have been read from it. */
  readonly cause: "retention" | "deletion" | "cut";
  readonly from: number;
  /** Where a reader goes on. */
  readonly to: number;
}

export interface Loss extends Gap {
  /** Counts the times that an operator has accepted losses in this topic. */
  readonly consent: number;
  readonly acceptedMs: number;
}

/** The gaps that an operator has accepted. They are kept in Kafka, as every later replay must pass them too. */
export class Losses {
  readonly #consentEndsMs = Date.now() + CONSENT_MS;
  readonly #earlier: readonly Loss[];

  /** `consents` are `topic:number`, and each number serves once. */
  constructor(
    private readonly notebook: Notebook,
    private readonly consents: readonly string[],
    private readonly notices: Notices,
  ) {
    this.#earlier = this.#all;
  }

  /** Whether a reader at this offset has already passed the deletion of its topic. */
  isPast(key: string, offset: number): boolean {
    return this.#all.some((loss) => loss.key === key && loss.cause === "deletion" && loss.to <= offset);
  }

  /** The accepted loss that each gap begins in. Throws `LogGap` unless all have one, or are accepted now. */
  async cover(gaps: readonly Gap[], whole: boolean): Promise<Loss[]> {
    const covering = ({ key, from, cause }: Gap): Loss | undefined =>
      this.#all.find(
        (loss) => loss.key === key && loss.cause === cause && loss.from <= from && from < loss.to,
      );
    const fresh = gaps.filter((gap) => !covering(gap));
    if (whole && fresh.length > 0) throw new LogGap(accountOfGaps(fresh));
    const mayAccept = Date.now() < this.#consentEndsMs;
    const consents = [...new Set(fresh.map(({ key }) => topicOf(key)))].map(
      (topic) => `${topic}:${nextConsent(mayAccept ? this.#earlier : this.#all, topic)}`,
    );
    if (consents.some((consent) => !mayAccept || !this.consents.includes(consent)))
      throw this.#refusal(fresh);

    const acceptedMs = Date.now();
    const losses = fresh.map((gap) => ({
      ...gap,
      acceptedMs,
      consent: nextConsent(this.#earlier, topicOf(gap.key)),
    }));
    await this.notebook.put(losses.map((loss) => [`loss/${loss.key}/${loss.cause}/${loss.from}`, loss]));
    for (const loss of losses) this.notices.error(accountOf(loss));
    return gaps.flatMap((gap) => covering(gap) ?? []);
  }

  get #all(): Loss[] {
    return this.notebook.all<Loss>("loss");
  }

  #refusal(gaps: readonly Gap[]): LogGap {
    const topics = new Set(gaps.map(({ key }) => topicOf(key)));
    const consents = [...topics].map((topic) => `${topic}:${nextConsent(this.#all, topic)}`);
    return new LogGap(
      `${accountOfGaps(gaps)}. To go on without them, start once with FRESHET_KAFKA_ACCEPT_LOSS=${consents.join()}`,
    );
  }
}

function accountOfGaps(gaps: readonly Gap[]): string {
  const unshown =
    gaps.length > GAPS_SHOWN_MAX ? `; and more in ${gaps.length - GAPS_SHOWN_MAX} other partitions` : "";
  return `Kafka has lost records that Freshet needs: ${gaps.slice(0, GAPS_SHOWN_MAX).map(describe).join("; ")}${unshown}`;
}

export function accountOf(loss: Loss): string {
  return `A loss was accepted at ${new Date(loss.acceptedMs).toISOString()}: ${describe(loss)}`;
}

function nextConsent(losses: readonly Loss[], topic: string): number {
  return 1 + Math.max(0, ...losses.filter(({ key }) => topicOf(key) === topic).map(({ consent }) => consent));
}

function describe({ key, cause, from, to }: Gap): string {
  const place = `partition ${key.split("/").at(-1)} of ${topicOf(key)}`;
  if (cause === "retention") return `retention removed offsets ${from} to ${to - 1} of ${place}`;
  if (cause === "cut") return `${place} no longer has offsets ${from} to ${to - 1}, which had been read`;
  return `${place} was deleted with all that it held from offset ${from} on`;
}
