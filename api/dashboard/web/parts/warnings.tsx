import type { VNode } from "preact";
import type { Answer } from "../client/shapes.ts";
import { Notice } from "./controls.tsx";

/** What an answer says of itself, such as that a table it needs has never come. */
export function Warnings({ meta }: { meta: Answer["meta"] | undefined }): VNode | null {
  return meta?.warnings.length ? <Notice>{meta.warnings.join(" · ")}</Notice> : null;
}
