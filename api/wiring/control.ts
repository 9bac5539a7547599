// Chooses the control store, and sees a data folder into a shared database and out of it.
import { join } from "node:path";
import { type Control, JoinedControl, SqliteControl } from "../../modules/control/mod.ts";
import type { Links } from "../../modules/links/mod.ts";
import { loadMysqlControl } from "../../modules/mysql/mod.ts";
import { SetupError } from "../errors.ts";
import { revokeAll, tokenShelf } from "../http/access/tokens.ts";
import type { Settings } from "../settings/settings.ts";
import { CONTROL, type DataFolder } from "./data-folder.ts";

/** The database that a folder was last used with. */
interface Tie {
  readonly id: string;
  readonly namespace: string;
  readonly place: string;
}

const TIE = "tie";
const NAMES_SHOWN = 20;

/** Places in files mean nothing on another machine. */
const isOwn = (kind: string): boolean => kind === TIE || /^tail[-/]/.test(kind);

export async function openControl(settings: Settings, folder: DataFolder, links: Links): Promise<Control> {
  const { controlUrl: address, namespace } = settings;
  const warn = (message: string): void => links.notices.warn(message);
  await using opened = new AsyncDisposableStack();
  const own = opened.adopt(new SqliteControl(join(folder.path, CONTROL)), (its) => its.close());
  const ties = own.shelf<Tie>(TIE);
  const tie = await ties.get("");
  const untie = async ({ place }: Tie): Promise<void> => {
    await revokeAll(tokenShelf(own));
    await ties.remove("");
    warn(
      `${folder.path} no longer uses the control database that it had at ${place}. It goes on with the routes and rules that it last saw there. The tokens may have been revoked since, so none of them works: make new ones with freshet token create`,
    );
  };

  if (tie && !settings.leavesControl && !(address && namespace === tie.namespace))
    throw new SetupError(
      `${folder.path} keeps its tokens, routes and rules at ${tie.place}, in the namespace ${tie.namespace}: set FRESHET_CONTROL_URL and FRESHET_NAMESPACE to those. To leave that database, start once with FRESHET_CONTROL_URL=none`,
    );
  if (!address) {
    if (tie) await untie(tie);
    opened.move();
    return own;
  }

  const { MysqlControl } = await loadMysqlControl();
  const shared = opened.adopt(await MysqlControl.open({ address, namespace, links }), (its) => its.close());
  if (tie && tie.id !== shared.id) await untie(tie);
  // Before anything is shared, so that no crash leaves the folder trusting its own tokens.
  await ties.put("", {
    id: shared.id,
    namespace,
    place: `${address.host}:${address.port}/${address.database}`,
  });
  const { control, yielded } = await JoinedControl.open({ own, shared, folderId: folder.id, isOwn, warn });
  if (!tie && yielded.length > 0) {
    const names = yielded.slice(0, NAMES_SHOWN).map(({ kind, name }) => `${kind}: ${name}`);
    warn(
      `The control database has its own say on ${yielded.length} of the folder's entries, which stands (${names.join(", ")})`,
    );
  }
  opened.move();
  return control;
}
