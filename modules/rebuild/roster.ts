import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { FORMAT_VERSION, generationName, RecoveryError } from "../runtime/mod.ts";
import type { Span } from "./history.ts";
import type { Recipe } from "./recipe.ts";

/** One generation of a log. */
export interface Member {
  /** Eight hex digits, under which it is stored. */
  readonly name: string;
  readonly recipe: Recipe;
  /** The kind of sink that has its tables. */
  readonly sink: string;
  /** It may begin wherever the log does by now. */
  readonly isPartial: boolean;
  /** It is set once it has answered queries, and been replaced. */
  readonly span?: Span;
  /** It is being freed, and may be there in part. */
  readonly isDiscarded?: boolean;
  /** While it is being filled: what the one that answers has lost. */
  readonly mends?: string | undefined;
}

export type Debt = string | boolean;

interface Listing {
  readonly format: number;
  /** Counts the changes of this. */
  readonly revision?: number;
  /** Counts the generations that there have been. */
  readonly serial: number;
  readonly serving: Member | null;
  readonly filling: Member | null;
  readonly retired: readonly Member[];
  /** Why the last one that was being filled was given up. */
  readonly failure?: string | null;
  /** The published topics may differ from the tables that answer. Each cause for that gives another value. */
  readonly owesPublishing?: Debt;
  /** What the last start's model is called, if it was the user's own. */
  readonly ownModel?: string | null;
}

/** Lasts as long as the log. A write is whole and durable, or not made. Of several of one revision, the first stands. */
export interface RosterNote {
  read(): Promise<Listing | null>;
  write(listing: Listing): Promise<void>;
}

const BLANK: Listing = { format: FORMAT_VERSION, serial: 0, serving: null, filling: null, retired: [] };

const isSame = (a: unknown, b: unknown): boolean =>
  isDeepStrictEqual(JSON.parse(JSON.stringify(a)), JSON.parse(JSON.stringify(b)));

/** Which generation of a log answers, which is being filled, and which others are stored. Any process of a group may change it. */
export class Roster {
  private listing = BLANK;
  readonly #inTurn = pLimit(1);

  private constructor(
    private readonly note: RosterNote,
    private readonly logId: string,
  ) {}

  static async open(note: RosterNote, logId: string): Promise<Roster> {
    const roster = new Roster(note, logId);
    await roster.refresh();
    return roster;
  }

  /** Takes in what other processes have changed. */
  refresh(): Promise<void> {
    return this.#inTurn(() => this.#read());
  }

  get serving(): Member | null {
    return this.listing.serving;
  }

  get filling(): Member | null {
    return this.listing.filling;
  }

  get retired(): readonly Member[] {
    return this.listing.retired;
  }

  get failure(): string | null {
    return this.listing.failure ?? null;
  }

  get owesPublishing(): Debt {
    return this.listing.owesPublishing ?? false;
  }

  owePublishing(): Promise<void> {
    const owesPublishing = randomUUID();
    return this.#change(() => ({ owesPublishing }));
  }

  /** One that has arisen since stays. */
  repay(debt: Debt): Promise<void> {
    return this.#change(() => this.owesPublishing === debt && { owesPublishing: false });
  }

  get ownModel(): string | null {
    return this.listing.ownModel ?? null;
  }

  noteOwnModel(ownModel: string | null): Promise<void> {
    return this.#change(() => ownModel !== this.ownModel && { ownModel });
  }

  /** Whether it answers, or is to. */
  isInUse({ name }: Member): boolean {
    return name === this.serving?.name || name === this.filling?.name;
  }

  lists(member: Member): boolean {
    return this.isInUse(member) || this.retired.some(({ name }) => name === member.name);
  }

  /** A generation that there has not been. It is not listed until it fills or serves. */
  draft(own: Pick<Member, "recipe" | "sink" | "isPartial">): Member {
    return { name: generationName([this.logId, this.listing.serial, own]), ...own };
  }

  /** Gives the one that is to replace `old`: the chosen one, unless another has done so by now. */
  async fill(old: Member, choose: () => Member): Promise<Member> {
    let chosen = old;
    await this.#change(() => {
      const isReplaced = this.serving !== null && this.serving.name !== old.name;
      chosen = isReplaced ? this.serving : choose();
      return !isReplaced && chosen.name !== this.filling?.name && this.#cast({ filling: chosen }, chosen);
    });
    return chosen;
  }

  giveUp({ name }: Member, failure: string | null): Promise<void> {
    return this.#change(() => name === this.filling?.name && this.#cast({ filling: null, failure }, null));
  }

  /** This one write is the switch. `span` is that of the one that it replaces. */
  serve({ mends: _, ...member }: Member, span: Span, isStillDue: () => boolean): Promise<void> {
    return this.#change(() => {
      const { serving } = this;
      if (isSame(serving, member) || !isStillDue()) return false;
      const replaced = serving && serving.name !== member.name ? [{ ...serving, span }] : [];
      return this.#cast({ serving: member, filling: null }, member, replaced);
    });
  }

  discard(spares: readonly Member[]): Promise<void> {
    const isSpare = ({ name }: Member): boolean => spares.some((spare) => spare.name === name);
    return this.#change(() => ({
      retired: this.retired.map((member) => (isSpare(member) ? { ...member, isDiscarded: true } : member)),
    }));
  }

  forget({ name }: Member): Promise<void> {
    return this.#change(() => ({ retired: this.retired.filter((member) => member.name !== name) }));
  }

  #cast(roles: Partial<Listing>, chosen: Member | null, replaced: readonly Member[] = []): Partial<Listing> {
    const { filling, serial } = this.listing;
    // One that has never answered is of no more use.
    const abandoned = filling ? [{ ...filling, mends: undefined, isDiscarded: !filling.span }] : [];
    const retired = [...this.retired, ...abandoned, ...replaced].filter(({ name }) => name !== chosen?.name);
    return { failure: null, ...roles, retired, serial: serial + 1 };
  }

  /** `revise` is asked again if another process has come first, and must ask for nothing that is there already. */
  #change(revise: () => Partial<Listing> | false): Promise<void> {
    return this.#inTurn(async () => {
      for (await this.#read(); ; ) {
        const revised = { ...this.listing, ...revise() };
        if (isSame(revised, this.listing)) return;
        const proposal = { ...revised, revision: (revised.revision ?? 0) + 1 };
        await this.note.write(proposal);
        await this.#read();
        if (isSame(proposal, this.listing)) return;
      }
    });
  }

  async #read(): Promise<void> {
    const listing = (await this.note.read()) ?? BLANK;
    if (listing.format !== FORMAT_VERSION)
      throw new RecoveryError(
        `The generations have format ${listing.format}, and this Freshet reads ${FORMAT_VERSION}: upgrade it`,
      );
    this.listing = listing;
  }
}
