import {
  Contents,
  type Layout,
  type Part,
  partsOf,
  type ReadingOptions,
  recordsIn,
  rowIn,
} from "../../ingestion/mod.ts";
import { ROW_KEY_FIELD } from "../../model/mod.ts";
import { InputFile } from "../input-file.ts";
import type { Destination } from "./destination.ts";
import { packPart } from "./packed-part.ts";

/** A file to import. */
export interface Reading {
  readonly path: string;
  readonly destination: Destination;
  readonly options: ReadingOptions;
}

/** The file is checked once, and then come its parts. `readBytes` tell how far into it each of the two passes is. */
export type News =
  | { readonly kind: "progress"; readonly readBytes: number }
  | { readonly kind: "checked"; readonly digest: string | null }
  | {
      readonly kind: "part";
      readonly packed: Uint8Array;
      /** Fields of the first row that the model does not read, among which a misspelt name would be. */
      readonly unread: string[];
    };

/** For a part, it resolves once the next may be made. */
export type Tell = (news: News) => unknown;

export async function readInParts({ path, destination, options }: Reading, tell: Tell): Promise<void> {
  const { layout, isDated } = destination;
  await using file = await InputFile.open(path);
  const onRead = (readBytes: number): unknown => tell({ kind: "progress", readBytes });
  const contents = await Contents.open(() => file.chunks(onRead), options.encoding);
  tell({ kind: "checked", digest: isDated ? await contents.digest() : null });
  let unread: string[] | undefined;
  for await (const part of partsOf(contents, layout, options)) {
    unread ??= layout ? unreadIn(part, layout) : [];
    await tell({ kind: "part", packed: packPart(part), unread });
  }
}

function unreadIn(part: Part, { fields }: Layout): string[] {
  const [first] = recordsIn(part);
  const names = Object.keys(rowIn(first?.text ?? "") ?? {});
  const read = new Set(Object.keys(fields).flatMap((field) => [field, field.split(".")[0]]));
  return names.filter((name) => name !== ROW_KEY_FIELD && !read.has(name));
}
