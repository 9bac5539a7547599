import type { Package } from "./cache.ts";

/** What sets one instance of a server apart from the usual. */
export interface Options {
  /** Lines of the properties file for Kafka and Maxwell, and command-line arguments for the others. */
  config?: string[];
  /** Kafka's further listeners, such as `SASL_SSL://127.0.0.1:9093`. */
  listeners?: string[];
  /** ClickHouse's further users. One without `grants` may do everything. */
  users?: { name: string; password: string; grants?: string[] }[];
}

export interface Site {
  /** Where the server's package is installed. */
  home: string;
  /** An empty folder for its configuration and data. */
  folder: string;
  port: number;
  /** For servers that also talk among themselves. */
  peerPort: number;
}

/** All that it takes to start an instance, and to start it again. */
export interface Launch {
  url: string;
  command: string[];
  env?: Record<string, string>;
}

export interface Server {
  package: Package;
  /** Why it cannot run on this machine, whatever is installed. */
  unavailable?: string;
  refusesRoot?: boolean;
  /** Writes a new instance's configuration and initial data. */
  prepare(site: Site, options: Options): Promise<Launch>;
  isReady(instance: { url: string; log: string }): boolean | Promise<boolean>;
  /** The settings that point Freshet at it. */
  settings(url: string): Record<string, string>;
}

export function answersOk(url: string): Promise<boolean> {
  return fetch(url, { signal: AbortSignal.timeout(5000) }).then(
    (response) => response.ok,
    () => false,
  );
}
