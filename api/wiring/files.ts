import type { OpenExtension } from "./extension.ts";

export const openFiles: OpenExtension = async () => null;
