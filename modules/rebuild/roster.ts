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
}

interface Listing {
  readonly format: number;
  /** Counts the generations that there have been. */
  readonly serial: number;
  readonly serving: Member | null;
  readonly filling: Member | null;
  readonly retired: readonly Member[];
  /** The published topics may have the rows of other tables than those that answer. */
  readonly owesPublishing?: boolean;
  /** What the last start's model is called, if it was the user's own. */
  readonly ownModel?: string | null;
}

/** Lasts as long as the log. A write is whole and durable, or not made. */
export interface RosterNote {
  read(): Promise<Listing | null>;
  write(listing: Listing): Promise<void>;
}

/** Which generation of a log answers, which is being filled, and which others are stored. Changes must not overlap. */
export class Roster {
  private constructor(
    private readonly note: RosterNote,
    private readonly logId: string,
    private listing: Listing,
  ) {}

  static async open(note: RosterNote, logId: string): Promise<Roster> {
    const blank = { format: FORMAT_VERSION, serial: 0, serving: null, filling: null, retired: [] };
    const listing = (await note.read()) ?? blank;
    if (listing.format !== FORMAT_VERSION)
      throw new RecoveryError(
        `The generations have format ${listing.format}, and this Freshet reads ${FORMAT_VERSION}: upgrade it`,
      );
    return new Roster(note, logId, listing);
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

  get owesPublishing(): boolean {
    return this.listing.owesPublishing ?? false;
  }

  owePublishing(owesPublishing: boolean): Promise<void> {
    return this.#write({ owesPublishing });
  }

  get ownModel(): string | null {
    return this.listing.ownModel ?? null;
  }

  async noteOwnModel(ownModel: string | null): Promise<void> {
    if (ownModel !== this.ownModel) await this.#write({ ownModel });
  }

  /** A generation that there has not been. It is not listed until it fills or serves. */
  draft(own: Pick<Member, "recipe" | "sink" | "isPartial">): Member {
    return { name: generationName([this.logId, this.listing.serial, own]), ...own };
  }

  /** With null, gives up the one that is being filled. */
  fill(member: Member | null): Promise<void> {
    return this.#list({ filling: member }, member);
  }

  /** This one write is the switch. `span` is that of the one that it replaces. */
  serve(member: Member, span: Span): Promise<void> {
    const { serving } = this;
    const replaced = serving && serving.name !== member.name ? [{ ...serving, span }] : [];
    return this.#list({ serving: member, filling: null }, member, replaced);
  }

  discard(isSpare: (member: Member) => boolean): Promise<void> {
    const retired = this.retired.map((member) =>
      isSpare(member) ? { ...member, isDiscarded: true } : member,
    );
    return this.#write({ retired });
  }

  forget({ name }: Member): Promise<void> {
    return this.#write({ retired: this.retired.filter((member) => member.name !== name) });
  }

  #list(roles: Partial<Listing>, chosen: Member | null, replaced: readonly Member[] = []): Promise<void> {
    const { filling, serial } = this.listing;
    // One that has never answered is of no more use.
    const abandoned = filling ? [{ ...filling, isDiscarded: !filling.span }] : [];
    const retired = [...this.retired, ...abandoned, ...replaced].filter(({ name }) => name !== chosen?.name);
    return this.#write({ ...roles, retired, serial: serial + 1 });
  }

  async #write(changes: Partial<Listing>): Promise<void> {
    const listing = { ...this.listing, ...changes };
    await this.note.write(listing);
    this.listing = listing;
  }
}
