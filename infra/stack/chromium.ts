import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { installed, type Package } from "./cache.ts";
import { debianLibraries, debianPackage } from "./registries.ts";

const unpacked = debianPackage("chromium", [
  "chromium-headless-shell",
  "chromium-common",
  "fonts-dejavu-core",
]);

/** It needs a font, and the machine may have none. */
const headlessShell: Package = {
  name: unpacked.name,
  async install(folder) {
    await unpacked.install(folder);
    const fonts = `<dir>${folder}/usr/share/fonts</dir><cachedir>${folder}/font-cache</cachedir>`;
    writeFileSync(join(folder, "fonts.conf"), `<fontconfig>${fonts}</fontconfig>`);
  },
};

/** What Playwright needs to launch the machine's own Chromium, or failing that Debian's from the cache. */
export async function chromiumProgram(): Promise<{ executablePath: string; env?: Record<string, string> }> {
  const own = Bun.which("chromium") ?? Bun.which("google-chrome");
  if (own) return { executablePath: own };
  const home = await installed(headlessShell);
  // PulseAudio keeps one of its libraries in a folder of its own.
  const folders = `${debianLibraries(home).LD_LIBRARY_PATH}`
    .split(":")
    .flatMap((path) => [path, join(path, "pulseaudio")]);
  return {
    executablePath: join(home, "usr/lib/chromium/chromium-headless-shell"),
    env: { LD_LIBRARY_PATH: folders.join(":"), FONTCONFIG_FILE: join(home, "fonts.conf") },
  };
}
