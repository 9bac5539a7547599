import { roomIn } from "../../modules/ingestion/mod.ts";
import type { OpenExtension } from "./extension.ts";

export const openDisk: OpenExtension = async ({ folder }) => ({
  status() {
    const { sizeBytes, freeBytes, reserveBytes } = roomIn(folder.path);
    return { disk: { size_bytes: sizeBytes, free_bytes: freeBytes, reserve_bytes: reserveBytes } };
  },
  close: async () => {},
});
