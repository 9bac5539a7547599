import { readFileSync } from "node:fs";
import type { ConnectionOptions, SslOptions } from "mysql2";

/** As the mysql client's --ssl-mode. */
export const SSL_MODES = ["DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"] as const;

export interface Address {
  readonly host: string;
  readonly port: number;
  readonly user: string;
  readonly password: string;
  readonly database: string;
  readonly sslMode: (typeof SSL_MODES)[number];
  /** A file of certificates to trust in place of the system's. */
  readonly sslCa: string | undefined;
}

/** No default database is named, so that the connection outlives a DROP DATABASE. */
export function optionsFor(address: Address): ConnectionOptions {
  const { host, port, user, password, sslMode } = address;
  return {
    host,
    port,
    user,
    password,
    ssl: sslMode === "DISABLED" ? undefined : sslFor(address),
    // Only without TLS is the key asked for. It is then no less sure than a certificate that nobody checks.
    allowPublicKeyRetrieval: true,
    flags: ["-LOCAL_FILES"],
    charset: "utf8mb4",
    timezone: "Z",
    dateStrings: true,
    jsonStrings: true,
    supportBigNumbers: true,
    keepAliveInitialDelay: 10_000,
  };
}

function sslFor({ sslMode, sslCa }: Address): SslOptions {
  return {
    ca: sslCa && readFileSync(sslCa, "utf8"),
    rejectUnauthorized: sslMode.startsWith("VERIFY"),
    verifyIdentity: sslMode === "VERIFY_IDENTITY",
  };
}
