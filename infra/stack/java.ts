import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";

const SYSTEM_JDKS = "/usr/lib/jvm";

/** Starts soon and compiles little, which suits servers that share a few cores for a few minutes. */
export const LIGHT_JVM = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"];

/** The oldest JDK on the machine that is new enough, since newer ones drop what old servers use. */
export function javaHome(versionMin: number): string {
  const onPath = Bun.which("java");
  const homes = [
    ...(existsSync(SYSTEM_JDKS) ? readdirSync(SYSTEM_JDKS).map((name) => join(SYSTEM_JDKS, name)) : []),
    process.env.JAVA_HOME,
    onPath && join(realpathSync(onPath), "../.."),
  ];
  const [oldest] = homes
    .flatMap((home) => (home ? [{ home, version: versionOf(home) }] : []))
    .filter(({ version }) => version >= versionMin)
    .sort((a, b) => a.version - b.version);
  if (!oldest)
    throw new Error(`Java is missing: install a JDK ${versionMin} or later, or set JAVA_HOME to one`);
  return oldest.home;
}

function versionOf(home: string): number {
  const release = join(home, "release");
  return existsSync(release) ? Number(/JAVA_VERSION="(\d+)/.exec(readFileSync(release, "utf8"))?.[1]) : 0;
}

/** The command that runs a class from the jars that `fromMaven` put in a folder. */
export function java(folder: string, heapMb: number, ...args: string[]): string[] {
  return [join(javaHome(17), "bin/java"), ...LIGHT_JVM, `-Xmx${heapMb}m`, "-cp", `${folder}/libs/*`, ...args];
}
