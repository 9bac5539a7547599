import type { OpenExtension } from "./extension.ts";

export const openMysql: OpenExtension = async () => null;
