import { readFileSync } from "node:fs";
import { z } from "zod";
import { isTopicName, patternOf } from "../../modules/ingestion/mod.ts";
import { list } from "./values.ts";

const USUAL_PORT = 9092;

const broker = z
  .string()
  .regex(
    /^([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?$/i,
    "must be host:port, or several with commas, such as 127.0.0.1:9092",
  )
  .transform((address) => (/:\d+$/.test(address) ? address : `${address}:${USUAL_PORT}`));

const sourceAndTopic = z.string().transform((item, context) => {
  const [, source = "", topic = ""] = /^(\w+)\s*=\s*(\S+)$/.exec(item) ?? [];
  try {
    if (topic !== "" && (isTopicName(topic) || patternOf(topic))) return [source, topic] as const;
    context.addIssue(`must list source=topic or source=pattern, such as applog=ODS_BASE_LOG, got "${item}"`);
  } catch {
    context.addIssue(`has "${topic}", which is neither a topic's name nor a regular expression`);
  }
  return z.NEVER;
});

const file = z.string().transform((path, context) => {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    context.addIssue(`cannot be read: ${(error as Error).message}`);
    return z.NEVER;
  }
});

const variables = z.object({
  FRESHET_KAFKA_BROKERS: list.pipe(z.array(broker).min(1, "must name a broker")).optional(),
  FRESHET_KAFKA_TOPICS: list.pipe(z.array(sourceAndTopic)).optional(),
  FRESHET_KAFKA_PUBLISH: list.optional(),
  FRESHET_KAFKA_ACCEPT_LOSS: list
    .pipe(
      z.array(
        z
          .string()
          .regex(/^[\w.-]+:\d+$/, "must be as the message about the loss gives it, such as ODS_BASE_LOG:1"),
      ),
    )
    .optional(),
  FRESHET_KAFKA_TLS: z.stringbool("must be true or false").optional(),
  FRESHET_KAFKA_CA_FILE: file.optional(),
  FRESHET_KAFKA_CERT_FILE: file.optional(),
  FRESHET_KAFKA_KEY_FILE: file.optional(),
  FRESHET_KAFKA_SASL: z
    .string()
    .toLowerCase()
    .pipe(
      z.enum(["plain", "scram-sha-256", "scram-sha-512"], "must be plain, scram-sha-256 or scram-sha-512"),
    )
    .optional(),
  FRESHET_KAFKA_USERNAME: z.string().optional(),
  FRESHET_KAFKA_PASSWORD: z.string().optional(),
});

type Name = keyof z.output<typeof variables>;

/** The first is of no use without the second. */
const NEEDS: readonly (readonly [Name, Name])[] = [
  ["FRESHET_KAFKA_TOPICS", "FRESHET_KAFKA_BROKERS"],
  ["FRESHET_KAFKA_PUBLISH", "FRESHET_KAFKA_BROKERS"],
  ["FRESHET_KAFKA_SASL", "FRESHET_KAFKA_USERNAME"],
  ["FRESHET_KAFKA_USERNAME", "FRESHET_KAFKA_PASSWORD"],
  ["FRESHET_KAFKA_PASSWORD", "FRESHET_KAFKA_USERNAME"],
  ["FRESHET_KAFKA_CERT_FILE", "FRESHET_KAFKA_KEY_FILE"],
  ["FRESHET_KAFKA_KEY_FILE", "FRESHET_KAFKA_CERT_FILE"],
];

export const kafkaSettings = variables
  .superRefine((given, context) => {
    for (const [name, needed] of NEEDS) {
      if (given[name] !== undefined && given[needed] === undefined)
        context.addIssue({ code: "custom", path: [name], message: `is set, so ${needed} must be too` });
    }
  })
  .transform(({ FRESHET_KAFKA_BROKERS: brokers, ...given }) => {
    if (!brokers) return null;
    const { FRESHET_KAFKA_CA_FILE: ca, FRESHET_KAFKA_CERT_FILE: cert, FRESHET_KAFKA_KEY_FILE: key } = given;
    const {
      FRESHET_KAFKA_SASL: mechanism = "plain",
      FRESHET_KAFKA_USERNAME: username,
      FRESHET_KAFKA_PASSWORD: password,
    } = given;
    return {
      brokers,
      topics: given.FRESHET_KAFKA_TOPICS ?? [],
      published: given.FRESHET_KAFKA_PUBLISH ?? [],
      acceptedLosses: given.FRESHET_KAFKA_ACCEPT_LOSS ?? [],
      tls: (given.FRESHET_KAFKA_TLS ?? (ca || cert)) ? { ca, cert, key } : undefined,
      sasl: username && password ? { mechanism, username, password } : undefined,
    };
  });

export type KafkaSettings = NonNullable<z.output<typeof kafkaSettings>>;
