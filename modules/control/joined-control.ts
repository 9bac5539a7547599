import type {
  AuditLine,
  AuditSearch,
  Control,
  SharedControl,
  Shelf,
  ShelfOptions,
  Stored,
} from "./control.ts";
import type { SqliteControl } from "./sqlite-control.ts";

export interface JoinedParts {
  readonly own: SqliteControl;
  readonly shared: SharedControl;
  readonly folderId: string;
  /** Whether a shelf belongs to this folder alone. */
  isOwn(kind: string): boolean;
  warn(message: string): void;
}

const idOf = ({ kind, name }: Stored): string => JSON.stringify([kind, name]);

/** A data folder's store and a shared one, as one. The folder keeps a copy of what is shared, to go on from without it. */
export class JoinedControl implements Control {
  private constructor(private readonly parts: JoinedParts) {}

  /** `yielded` are the folder's entries for which the shared store has something else. */
  static async open(parts: JoinedParts): Promise<{ control: Control; yielded: Stored[] }> {
    const { own, shared, folderId, isOwn, warn } = parts;
    const entries = (await own.entries()).filter(({ kind }) => !isOwn(kind));
    await shared.adopt({ folderId, entries, linesAfter: (id) => own.linesAfter(id) });

    // The first call brings everything, most of which the folder has already.
    const held = new Map(entries.map((entry) => [idOf(entry), JSON.stringify(entry.value)]));
    let yielded: Stored[] | undefined;
    shared.follow((changes) => {
      const news = yielded
        ? changes
        : changes.filter((its) => JSON.stringify(its.value) !== (held.get(idOf(its)) ?? "null"));
      yielded ??= news.filter((its) => held.has(idOf(its)));
      own
        .load(news)
        .catch(({ message }) => warn(`The data folder's copy of the control database is behind: ${message}`));
    });
    return { control: new JoinedControl(parts), yielded: yielded ?? [] };
  }

  shelf<T>(kind: string, options?: ShelfOptions): Shelf<T> {
    const { own, shared, isOwn } = this.parts;
    return isOwn(kind) ? own.shelf(kind) : shared.shelf(kind, options);
  }

  audit(search: AuditSearch): Promise<AuditLine[]> {
    return this.parts.shared.audit(search);
  }

  copyTo(path: string): Promise<void> {
    return this.parts.own.copyTo(path);
  }

  async close(): Promise<void> {
    await this.parts.shared.close();
    await this.parts.own.close();
  }
}
