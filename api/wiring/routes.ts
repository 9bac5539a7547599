import type { OpenExtension } from "./extension.ts";

export const openRoutes: OpenExtension = async () => null;
