import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { scratchFolder } from "../../test/support/warehouse.ts";
import { controlContract } from "./control.contract.ts";
import { SqliteControl } from "./mod.ts";

controlContract(() => {
  const opened = new AsyncDisposableStack();
  const path = join(opened.use(scratchFolder()).path, "control.sqlite");
  return Object.assign(opened, {
    open: () => opened.adopt(new SqliteControl(path), (control) => control.close()),
    jamAudit() {
      using other = new DatabaseSync(path);
      other.exec(
        "CREATE TRIGGER full BEFORE INSERT ON audit_trail BEGIN SELECT RAISE(ABORT, 'no room'); END",
      );
    },
  });
});
