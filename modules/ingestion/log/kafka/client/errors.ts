import errors from "kafkajs/src/protocol/error.js";
import { ServerError } from "../../../../links/mod.ts";

/** An error code in a broker's answer. */
export class Refusal extends ServerError {
  readonly type: string;
  readonly retriable: boolean;

  constructor(code: number, action: string, detail?: string | null) {
    const { type, message, retriable } = errors.createErrorFromCode(code);
    super(`Kafka refuses to ${action}: ${detail || message} (${type})`);
    this.type = type;
    this.retriable = retriable;
  }
}

/** The broker could not be reached, or did not let us in. */
export class Unreachable extends Error {
  override readonly name = "Unreachable";

  /** `lasting` if it has had time enough, or has given its answer. */
  constructor(
    message: string,
    readonly lasting = false,
  ) {
    super(message);
  }
}

export const CODES = {
  offsetOutOfRange: 1,
  unknownTopic: 3,
  noLeader: 5,
  topicExists: 36,
  memberIdRequired: 79,
} as const;

export function check(code: number, action: string, detail?: string | null): void {
  if (code !== 0) throw new Refusal(code, action, detail);
}

export function mayPass(error: unknown): boolean {
  return error instanceof Unreachable || (error instanceof Refusal && error.retriable);
}
