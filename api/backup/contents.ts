// A backup is a folder: `data/`, which is laid out as a data folder is, and `backup.json`, which is written last.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { chmod, readdir } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { z } from "zod";
import { syncPath } from "../../modules/ingestion/mod.ts";

export const DATA = "data";
export const CONTENTS = "backup.json";

export const contentsSchema = z.object({
  format: z.number(),
  taken: z.string(),
  bytes: z.number(),
  /** The SHA-256 of each file, by its path within `data/`. */
  files: z.record(z.string(), z.string()),
});

export type Contents = z.infer<typeof contentsSchema>;

/** Makes all in a folder durable and its owner's alone, and lists it. */
export async function seal(folder: string): Promise<Pick<Contents, "bytes" | "files">> {
  const files: Contents["files"] = {};
  let bytes = 0;
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    const name = relative(folder, path).replaceAll(sep, "/");
    // No backup has a link, and one could lead out of the folder.
    if (!entry.isFile() && !entry.isDirectory()) {
      files[name] = "not a file";
      continue;
    }
    await chmod(path, entry.isDirectory() ? 0o700 : 0o600);
    await syncPath(path);
    if (entry.isDirectory()) continue;
    const hash = createHash("sha256");
    for await (const chunk of createReadStream(path, { highWaterMark: 2 ** 20 })) {
      hash.update(chunk);
      bytes += chunk.length;
    }
    files[name] = hash.digest("hex");
  }
  await syncPath(folder);
  return { bytes, files };
}
