// Keeps: the name, scopes and hash of each token, revoked ones too, in the control store and in memory.
import { createHash, randomBytes, randomUUID } from "node:crypto";
import pLimit from "p-limit";
import type { Shelf } from "../../../modules/control/mod.ts";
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

/** The secrets are random, so a slow hash would add nothing. Looking a hash up tells nothing by its timing. */
const hashOf = (secret: string): string => createHash("sha256").update(secret).digest("hex");

export class Tokens {
  /** Lets in this machine's commands, which read it from the data folder. */
  readonly local: string = randomUUID();
  /** Each is called after every change. */
  readonly watchers = new Set<() => void>();
  readonly #oneAtATime = pLimit(1);
  #stored = new Map<string, Token>();
  #callers = new Map<string | null, Caller>();

  private constructor(
    private readonly shelf: Shelf<Token>,
    private readonly adminToken: string | undefined,
  ) {}

  static async open(shelf: Shelf<Token>, adminToken?: string): Promise<Tokens> {
    const tokens = new Tokens(shelf, adminToken);
    await tokens.#load();
    return tokens;
  }

  /** A revoked token counts, so that revoking the last one opens no door. */
  get areRequired(): boolean {
    return this.adminToken !== undefined || this.#stored.size > 0;
  }

  get all(): Token[] {
    return [...this.#stored.values()];
  }

  holderOf(secret: string): Caller | undefined {
    return this.#callers.get(hashOf(secret));
  }

  /** The only time that the secret is known. */
  create(name: string, scopes: readonly Scope[], createdMs: number): Promise<[Token, secret: string]> {
    return this.#change(async () => {
      if (this.#stored.get(name)?.hash)
        throw new ApiError(
          409,
          "token_exists",
          `There is a token ${name}: revoke it, or choose another name`,
        );
      const secret = `freshet_${randomBytes(24).toString("hex")}`;
      const token = { name, scopes, createdMs, hash: hashOf(secret) };
      await this.shelf.put(name, token);
      return [token, secret];
    });
  }

  revoke(name: string): Promise<Token> {
    return this.#change(async () => {
      const token = this.#stored.get(name);
      if (!token) {
        const hint = suggest(name, [...this.#stored.keys()]);
        // Not quoted, since it may be a secret given in place of its name.
        throw new ApiError(404, "unknown_token", `No token has that name. ${hint}`);
      }
      const revoked = { ...token, hash: null };
      await this.shelf.put(name, revoked);
      return revoked;
    });
  }

  /** Back to where none had been made. */
  reset(): Promise<void> {
    return this.#change(async () => {
      for (const name of this.#stored.keys()) await this.shelf.remove(name);
    });
  }

  #change<T>(work: () => Promise<T>): Promise<T> {
    return this.#oneAtATime(() => work().finally(() => this.#load()));
  }

  async #load(): Promise<void> {
    this.#stored = await this.shelf.all();
    this.#callers = new Map(
      this.all.map(({ hash, name, scopes }) => [
        hash,
        { name, scopes: scopes.includes("admin") ? SCOPES : scopes },
      ]),
    );
    for (const secret of [this.local, this.adminToken]) if (secret) this.#callers.set(hashOf(secret), OWNER);
    for (const watcher of this.watchers) watcher();
  }
}
