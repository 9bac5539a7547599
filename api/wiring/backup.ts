import { isAbsolute } from "node:path";
import { Hono } from "hono";
import { z } from "zod";
import { reasonOf } from "../../modules/links/mod.ts";
import { parseWith } from "../../modules/query/mod.ts";
import { prepareFolder, requireEmbedded, takeBackup } from "../backup/take.ts";
import { SetupError } from "../errors.ts";
import { endpoint } from "../http/endpoint.ts";
import { ApiError } from "../http/errors.ts";
import { count, envelope } from "../http/schemas.ts";
import type { OpenExtension } from "./extension.ts";

const statusSchema = z.object({
  state: z.enum(["none", "running", "done", "failed"]),
  folder: z.string().optional(),
  bytes: count.optional(),
  error: z.string().optional(),
  warning: z.string().optional().describe("What the backup does not cover"),
});

export type BackupStatus = z.infer<typeof statusSchema>;

const parameters = z.strictObject({
  folder: z
    .string()
    .refine(isAbsolute, "must be an absolute path")
    .describe("A new or empty one, on the server's machine"),
});

const UNCOVERED =
  "It does not cover the database at FRESHET_CONTROL_URL, which has the tokens and the audit trail, and whose routes and rules stand over the backup's: save that with the server's own tools";

const reply = envelope(statusSchema);
const SHOW = endpoint({ scope: "admin", summary: "Show how the last backup stands", reply });
const START = endpoint({
  scope: "admin",
  summary: "Begin a backup",
  query: parameters,
  statuses: [202],
  reply,
});

/** A backup may outlast any request, so it is begun by one and watched by others. */
export const openBackup: OpenExtension = async (parts) => {
  const closing = new AbortController();
  let status: BackupStatus = { state: "none" };
  let ended: Promise<unknown> = Promise.resolve();

  async function begin(folder: string): Promise<void> {
    const last = status;
    if (last.state === "running")
      throw new SetupError(`A backup to ${last.folder} is under way: wait for it`);
    requireEmbedded(parts.settings, parts.rebuilds.member.sink);
    status = { state: "running", folder };
    const prepared = prepareFolder(folder, parts.folder);
    ended = prepared
      .then(() => takeBackup(folder, parts, closing.signal))
      .then(
        ({ bytes }) =>
          (status = {
            state: "done",
            folder,
            bytes,
            ...(parts.settings.controlUrl && { warning: UNCOVERED }),
          }),
        (error: unknown) => (status = { state: "failed", folder, error: reasonOf(error) }),
      );
    await prepared;
  }

  const routes = new Hono()
    .get("/v1/backup", SHOW, (context) => context.json({ data: status, meta: {} }))
    .post("/v1/backup", START, async (context) => {
      const { folder } = parseWith(parameters, context.req.query(), "invalid_parameter", []);
      await begin(folder).catch((error: unknown) => {
        throw error instanceof SetupError ? new ApiError(409, "backup_refused", error.message) : error;
      });
      return context.json({ data: status, meta: {} }, 202);
    });
  return {
    routes,
    async close() {
      closing.abort();
      await ended;
    },
  };
};
