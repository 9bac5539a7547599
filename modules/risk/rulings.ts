import type { AuditLine, AuditSearch, Control, Shelf, Signature } from "../control/mod.ts";
import type { RiskList, RiskRule } from "../model/mod.ts";

/** The two lists that are kept by hand. */
export const HAND_LISTS = ["blacklist", "cleared"] as const;
export type HandList = (typeof HAND_LISTS)[number];

export interface Entry extends Signature {
  readonly expiresMs: number | null;
}

export type RulingKind = HandList | "rules";

const PREFIX = "risk/";

/** What people have decided. It is read anew each time, since other processes may share the control database. */
export class Rulings {
  constructor(
    private readonly control: Control,
    private readonly now: () => number,
  ) {}

  /** Gives the rule in force for any list. */
  async rules(): Promise<(list: RiskList) => RiskRule> {
    const stored = await this.#shelf<RiskRule>("rules").all();
    return (list) => stored.get(list.name) ?? list.rule;
  }

  /** Keeps what is left out. With null, the list goes back to the model's rule. */
  async setRule(list: RiskList, change: Partial<RiskRule> | null, signature: Signature): Promise<void> {
    const revise = (stored: RiskRule | null): RiskRule | null => {
      const { min, windowDays } = stored ?? list.rule;
      return change && { min: change.min ?? min, windowDays: change.windowDays ?? windowDays };
    };
    await this.#shelf<RiskRule>("rules").update(list.name, revise, signature);
  }

  /** Those in force, by subject. */
  async entries(list: HandList): Promise<Map<string, Entry>> {
    const stored = await this.#shelf<Entry>(list).all();
    return new Map(stored.entries().filter(([, entry]) => this.#holds(entry)));
  }

  async entry(list: HandList, subject: string): Promise<Entry | null> {
    const stored = await this.#shelf<Entry>(list).get(subject);
    return stored && this.#holds(stored) ? stored : null;
  }

  enter(list: HandList, subject: string, expiresMs: number | null, signature: Signature): Promise<void> {
    return this.#shelf<Entry>(list).put(subject, { ...signature, expiresMs }, signature);
  }

  /** Says whether there was an entry in force. */
  async strike(list: HandList, subject: string, signature: Signature): Promise<boolean> {
    let wasInForce = false;
    const revise = (stored: Entry | null): null | undefined => {
      wasInForce = stored !== null && this.#holds(stored);
      return wasInForce ? null : undefined;
    };
    await this.#shelf<Entry>(list).update(subject, revise, signature);
    return wasInForce;
  }

  /** With a name, the changes to that subject's entries. */
  async audit(search: Omit<AuditSearch, "kinds">): Promise<(AuditLine & { readonly kind: RulingKind })[]> {
    const kinds = search.name === undefined ? [...HAND_LISTS, "rules"] : HAND_LISTS;
    const lines = await this.control.audit({ ...search, kinds: kinds.map((kind) => PREFIX + kind) });
    return lines.map((line) => ({ ...line, kind: line.kind.slice(PREFIX.length) as RulingKind }));
  }

  #holds({ expiresMs }: Entry): boolean {
    return expiresMs === null || this.now() < expiresMs;
  }

  #shelf<T>(kind: RulingKind): Shelf<T> {
    return this.control.shelf(PREFIX + kind, { outlastsOutage: true });
  }
}
