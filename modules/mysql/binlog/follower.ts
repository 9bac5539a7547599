import type { AnyBinlogEvent, BinlogEventByTypeName, BinlogEventTypeName, QueryEvent } from "@vlasky/zongji";
import type { Messages } from "../messages.ts";
import type { Checkpoint, Debt } from "../progress.ts";
import { isBefore, type Place } from "../server/place.ts";
import type { FollowedTables } from "./tables.ts";
import { Transaction } from "./transaction.ts";

const CONTROL =
  /^(BEGIN$|COMMIT$|ROLLBACK$|SAVEPOINT |ROLLBACK TO |XA (?:START|END|COMMIT|ROLLBACK) )(.*)$/is;

/** The position that was saved is not in this binlog. The message says why. */
export class PositionLost extends Error {}

/** All that the binlog has given since the last. Once its messages are durable, the rest holds. */
export interface Harvest extends Disposable {
  readonly messages: Iterable<string>;
  readonly debts: ReadonlyMap<string, Debt>;
  readonly doubted: ReadonlySet<string>;
  readonly checkpoint: Checkpoint;
}

/** Turns events into the messages of committed transactions, and keeps a place to resume from. */
export class Follower {
  /** Of the messages that wait to be harvested. */
  chars = 0;
  /** The last place between two transactions. */
  #boundary: Omit<Checkpoint, "reached">;
  #open: Transaction | null = null;
  #committed: { readonly transaction: Transaction; readonly end: string }[] = [];
  readonly #prepared = new Map<
    string,
    { readonly transaction: Transaction; readonly before: Omit<Checkpoint, "reached"> }
  >();

  constructor(
    private readonly start: Checkpoint,
    private readonly tables: FollowedTables,
    private readonly messages: Messages,
  ) {
    this.#boundary = start;
  }

  get place(): Place {
    return this.#boundary.place;
  }

  read(event: AnyBinlogEvent): void {
    if (is(event, "Rotate")) {
      this.#rotate({ file: event.binlogName, offset: event.position });
      return;
    }
    if (is(event, "Heartbeat") && event.binlogName !== this.place.file) return;
    this.#handle(event);
    // Some events have no position, and one past 4 GiB has a wrong one.
    if (this.#open || event.nextPosition <= this.place.offset) return;
    const place = { file: this.place.file, offset: event.nextPosition };
    this.#boundary = { place, createdMs: this.#boundary.createdMs, tables: this.tables.columns };
  }

  harvest(): Harvest {
    const [committed, { debts }] = [this.#committed, this.tables];
    [this.#committed, this.tables.debts, this.chars] = [[], new Map(), 0];
    if (!this.#open) this.#boundary = { ...this.#boundary, tables: this.tables.columns };
    const [oldest] = this.#prepared.values();
    const reached = isBefore(this.place, this.start.reached) ? this.start.reached : this.place;
    return {
      messages: committed.values().flatMap(({ transaction, end }) => transaction.messages(end)),
      debts,
      doubted: new Set(this.tables.doubted.keys()),
      checkpoint: { ...(oldest?.before ?? this.#boundary), reached },
      [Symbol.dispose]() {
        for (const { transaction } of committed) transaction[Symbol.dispose]();
      },
    };
  }

  [Symbol.dispose](): void {
    this.#discard();
    for (const { transaction } of [...this.#committed, ...this.#prepared.values()])
      transaction[Symbol.dispose]();
  }

  #handle(event: AnyBinlogEvent): void {
    const { tables } = this;
    if (is(event, "TableMap")) tables.map(event, this.place);
    else if (is(event, "WriteRows") || is(event, "UpdateRows") || is(event, "DeleteRows")) {
      this.#open ??= new Transaction();
      tables.rows(event, this.#open);
    } else if (is(event, "Xid")) this.#commit(this.#take());
    else if (is(event, "Query")) this.#query(event);
    else if (is(event, "MariadbGtid") && !event.standalone) this.#begin();
    else if (is(event, "Format")) this.#checkFile(event.timestamp);
    else if (is(event, "XaPrepare") && event.onePhase) this.#commit(this.#take());
    else if (is(event, "XaPrepare")) this.#prepare(this.#take());
    else if (is(event, "TransactionPayload"))
      tables.lose("A transaction was logged with binlog_transaction_compression, which must be OFF");
    else if (is(event, "PartialUpdateRows"))
      tables.lose("A change was logged with binlog_row_value_options, which must be ''");
  }

  /** A transaction never spans two files, so one that is still open was cut off by a crash. */
  #rotate(place: Place): void {
    if (place.file === this.place.file) return;
    this.#discard();
    this.#boundary = { place, createdMs: null, tables: this.tables.columns };
  }

  #checkFile(createdMs: number): void {
    if ((this.#boundary.createdMs ?? createdMs) !== createdMs)
      throw new PositionLost(`The binlog was reset, and ${this.place.file} is not the file that it was`);
    this.#boundary = { ...this.#boundary, createdMs };
  }

  #query(event: QueryEvent): void {
    const [, phrase = "", name = ""] = CONTROL.exec(event.query) ?? [];
    const verb = phrase.trim().toUpperCase();
    if (verb === "") this.tables.statement(event, this.place);
    else if (verb === "BEGIN" || verb === "XA START") this.#begin();
    else if (verb === "COMMIT") this.#commit(this.#take());
    else if (verb === "ROLLBACK") this.#discard();
    else if (verb === "SAVEPOINT") this.#open?.save(name.toLowerCase());
    else if (verb === "ROLLBACK TO") this.#open?.rollBackTo(name.toLowerCase());
    else if (verb === "XA COMMIT") this.#conclude(name);
    else if (verb === "XA ROLLBACK") this.#takePrepared(name)?.[Symbol.dispose]();
    else if (this.#open) this.#open.xid = name;
  }

  #begin(): void {
    this.#discard();
    this.#open = new Transaction();
  }

  #discard(): void {
    this.#open?.[Symbol.dispose]();
    this.#open = null;
  }

  #take(): Transaction {
    const transaction = this.#open ?? new Transaction();
    this.#open = null;
    return transaction;
  }

  #commit(transaction: Transaction): void {
    if (transaction.chars === 0) return;
    this.chars += transaction.chars;
    this.#committed.push({ transaction, end: this.messages.endAfter(this.place) });
  }

  #prepare(transaction: Transaction): void {
    this.#prepared.set(transaction.xid, { transaction, before: this.#boundary });
  }

  #takePrepared(xid: string): Transaction | undefined {
    const prepared = this.#prepared.get(xid);
    this.#prepared.delete(xid);
    return prepared?.transaction;
  }

  #conclude(xid: string): void {
    const transaction = this.#takePrepared(xid);
    if (transaction) this.#commit(transaction);
    else if (!isBefore(this.place, this.start.reached))
      this.tables.lose("An XA transaction committed that was prepared before the snapshot began");
  }
}

function is<Name extends BinlogEventTypeName>(
  event: AnyBinlogEvent,
  name: Name,
): event is BinlogEventByTypeName<Name> {
  return event.getTypeName() === name;
}
