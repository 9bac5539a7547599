// Keeps: the name, scopes and hash of each token, revoked ones too, in the control store and in memory.
import { createHash, randomBytes, randomUUID } from "node:crypto";
import { HOUR_MS } from "../../../modules/calendar/mod.ts";
import type { Control, Shelf } from "../../../modules/control/mod.ts";
import { suggest } from "../../../modules/query/mod.ts";
import { SCOPES, type Scope } from "../endpoint.ts";
import { ApiError } from "../errors.ts";

export interface Caller {
  /** Of its token, if that is a stored one. */
  readonly name: string | null;
  readonly scopes: readonly Scope[];
}

export interface Token extends Caller {
  readonly name: string;
  readonly createdMs: number;
  /** Null once it is revoked. */
  readonly hash: string | null;
}

export const OWNER: Caller = { name: null, scopes: SCOPES };

/** With older news of the tokens than this, a request waits for newer. */
const FRESH_MS = 1000;
/** Known tokens outlast an outage of the control database for this long. Another process may still reach it, and revoke them. */
const GRACE_MS = HOUR_MS;

export const tokenShelf = (control: Control): Shelf<Token> =>
  control.shelf("tokens", { outlastsOutage: true });

const revoked = (token: Token | null): Token | undefined => (token ? { ...token, hash: null } : undefined);

export async function revokeAll(shelf: Shelf<Token>): Promise<void> {
  for (const name of (await shelf.all()).keys()) await shelf.update(name, revoked);
}

/** The secrets are random, so a slow hash would add nothing. Looking a hash up tells nothing by its timing. */
const hashOf = (secret: string): string => createHash("sha256").update(secret).digest("hex");

export class Tokens {
  /** Lets in this machine's commands, which read it from the data folder. */
  readonly local: string = randomUUID();
  /** Each is called after every change. */
  readonly watchers = new Set<() => void>();
  #stored = new Map<string, Token>();
  #callers = new Map<string | null, Caller>();

  private constructor(
    private readonly shelf: Shelf<Token>,
    private readonly adminToken: string | undefined,
  ) {}

  static async open(shelf: Shelf<Token>, adminToken?: string): Promise<Tokens> {
    const tokens = new Tokens(shelf, adminToken);
    await tokens.#load();
    // Only a store that is closing fails to load.
    shelf.watch(() => tokens.#changed().catch(() => {}));
    return tokens;
  }

  /** A revoked token counts, so that revoking the last one opens no door. */
  get areRequired(): boolean {
    return this.adminToken !== undefined || this.#stored.size > 0;
  }

  async all(): Promise<Token[]> {
    return [...(await this.shelf.all()).values()];
  }

  /** A secret that is not known may just have been made by another process, so the store is asked. */
  async holderOf(secret: string): Promise<Caller | undefined> {
    const [hash, askedMs] = [hashOf(secret), Date.now()];
    const known = this.#callers.get(hash);
    if (known === OWNER || ((known || secret === "") && this.shelf.ageMs <= FRESH_MS)) return known;
    await this.#load();
    const caller = this.#callers.get(hash);
    const isSure = this.shelf.ageMs <= (caller ? GRACE_MS : FRESH_MS + Date.now() - askedMs);
    if (isSure || secret === "" || !this.areRequired) return caller;
    throw new ApiError(
      503,
      "unavailable",
      "The token cannot be checked while the control database is down: try again",
    );
  }

  /** The only time that the secret is known. */
  async create(name: string, scopes: readonly Scope[], createdMs: number): Promise<[Token, secret: string]> {
    const secret = `freshet_${randomBytes(24).toString("hex")}`;
    const token = { name, scopes, createdMs, hash: hashOf(secret) };
    const standing = await this.shelf.update(name, (present) => (present?.hash ? undefined : token));
    if (standing?.hash !== token.hash)
      throw new ApiError(409, "token_exists", `There is a token ${name}: revoke it, or choose another name`);
    await this.#changed();
    return [token, secret];
  }

  async revoke(name: string): Promise<Token> {
    const token = await this.shelf.update(name, revoked);
    await this.#changed();
    if (token) return token;
    // Not quoted, since it may be a secret given in place of its name.
    throw new ApiError(
      404,
      "unknown_token",
      `No token has that name. ${suggest(name, [...this.#stored.keys()])}`,
    );
  }

  /** Back to where none had been made. */
  async reset(): Promise<void> {
    for (const { name } of await this.all()) await this.shelf.remove(name);
    await this.#changed();
  }

  async #changed(): Promise<void> {
    await this.#load();
    for (const watcher of this.watchers) watcher();
  }

  async #load(): Promise<void> {
    this.#stored = await this.shelf.all();
    this.#callers = new Map(
      this.#stored
        .values()
        .map(({ hash, name, scopes }) => [
          hash,
          { name, scopes: scopes.includes("admin") ? SCOPES : scopes },
        ]),
    );
    for (const secret of [this.local, this.adminToken]) if (secret) this.#callers.set(hashOf(secret), OWNER);
  }
}
