import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Package } from "./cache.ts";
import { run } from "./run.ts";

/** Puts artifacts (`group:artifact:version[:type]`) into `libs/`, with what they depend on unless `alone`. */
export async function fromMaven(folder: string, artifacts: string[], { alone = false } = {}): Promise<void> {
  const describe = (artifact: string): string => {
    const [group, name, version] = artifact.split(":");
    return `<groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version>`;
  };
  const exclusions =
    "<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>";
  const dependencies = artifacts.map((artifact) => {
    const type = artifact.split(":")[3] ?? "jar";
    return `<dependency>${describe(artifact)}<type>${type}</type>${alone ? exclusions : ""}</dependency>`;
  });
  writeFileSync(
    join(folder, "pom.xml"),
    `<project><modelVersion>4.0.0</modelVersion>${describe("freshet:stack:1")}
     <dependencies>${dependencies.join("")}</dependencies></project>`,
  );
  // Maven before 3.9 does not lock its repository, so installs that run side by side each have their own.
  const repository = join(folder, "repository");
  const options = [`-Dmaven.repo.local=${repository}`, "-DincludeScope=runtime", "-DoutputDirectory=libs"];
  await run(["mvn", "--batch-mode", "--quiet", "dependency:copy-dependencies", ...options], {
    cwd: folder,
    env: { ...process.env, MAVEN_OPTS: `${process.env.MAVEN_OPTS ?? ""} -XX:TieredStopAtLevel=1` },
  });
  rmSync(repository, { recursive: true });
}

/** They share micromamba's own cache, so they take turns. */
let lastCondaInstall: Promise<unknown> | undefined;

/** A conda-forge package. Its programs are in `env/bin`. */
export function condaPackage(name: string, version: string, ...options: string[]): Package {
  const create = ["micromamba", "create", "--yes", "--override-channels", "--channel", "conda-forge"];
  return {
    name: `${name}-${version}`,
    install(folder) {
      const command = [...create, "--prefix", join(folder, "env"), ...options, `${name}=${version}`];
      lastCondaInstall = Promise.allSettled([lastCondaInstall]).then(() => run(command));
      return lastCondaInstall;
    },
  };
}

/**
 * Debian's packages, and the libraries that the machine lacks for them, unpacked rather than installed:
 * that needs no root, and starts no system service.
 */
export function debianPackage(name: string, packages: string[]): Package {
  return {
    name,
    async install(folder) {
      if (!Bun.which("apt-get")) throw new Error("it comes from Debian or Ubuntu, and apt-get is missing");
      const state = join(folder, "apt");
      const archives = join(state, "archives");
      for (const part of ["lists", "archives"]) mkdirSync(join(state, part, "partial"), { recursive: true });
      const options = [`Dir::State::Lists=${state}/lists`, `Dir::Cache=${state}`, "Debug::NoLocking=1"];
      const apt = ["apt-get", "--yes", ...options.flatMap((option) => ["-o", option])];
      await run([...apt, "update"]);
      await run([
        ...apt,
        "install",
        "--download-only",
        "--reinstall",
        "--no-install-recommends",
        ...packages,
      ]);
      for (const file of readdirSync(archives).filter((file) => file.endsWith(".deb"))) {
        await run(["dpkg-deb", "--extract", join(archives, file), folder]);
      }
      rmSync(state, { recursive: true });
    },
  };
}

/** The environment in which the programs of a `debianPackage` find their libraries. */
export function debianLibraries(folder: string): Record<string, string> {
  const triplet = `${process.arch === "arm64" ? "aarch64" : "x86_64"}-linux-gnu`;
  return { LD_LIBRARY_PATH: ["usr/lib", "lib"].map((part) => join(folder, part, triplet)).join(":") };
}
