// What Freshet needs of a server, and what to change where it is lacking.
import { sql } from "drizzle-orm";
import { ServerError } from "../../links/mod.ts";
import { errnoOf } from "./database.ts";
import type { Server } from "./server.ts";

const DATABASE_DENIED = 1044;
const NO_SUCH_DATABASE = 1049;
export const PRIVILEGE_DENIED = 1227;

/** Each setting's one workable value, where the server has that setting. */
const SETTINGS = {
  binlog_format: "ROW",
  binlog_row_image: "FULL",
  binlog_row_value_options: "",
  binlog_transaction_compression: "OFF",
};

/** Something that only the server's owner can mend. The message does not name the server. */
export class Obstacle extends ServerError {
  override readonly name = "Obstacle";
}

/** Throws an `Obstacle` that lists all that is in the way. */
export async function checkRequirements(server: Server): Promise<void> {
  refuse([
    ...settingProblems(server),
    ...(await binlogProblems(server)),
    ...(await databaseProblems(server)),
  ]);
}

/** Those that can change while the server runs. */
export function checkSettings(server: Server): void {
  refuse(settingProblems(server));
}

function refuse(problems: readonly string[]): void {
  if (problems.length > 0) throw new Obstacle(problems.join(". "));
}

export function missingGrant({ account }: Server, privilege: string, on = "*.*"): string {
  return `The user lacks ${privilege}: run GRANT ${privilege} ON ${on} TO ${account}`;
}

function settingProblems({ variables }: Server): string[] {
  const problems = Object.entries(SETTINGS).flatMap(([name, needed]) => {
    const found = variables[name] ?? needed;
    if (found === needed) return [];
    return `${name} is ${found}: run SET GLOBAL ${name} = '${needed}', put the same in my.cnf, and reconnect the programs that write`;
  });
  if (variables.log_bin !== "ON")
    problems.unshift(
      "log_bin is OFF: put log_bin = mysql-bin under [mysqld] in my.cnf, and restart the server",
    );
  if (variables.server_id === "0")
    problems.push(
      "server_id is 0: run SET GLOBAL server_id = 1, or another unused number, and put the same in my.cnf",
    );
  return problems;
}

async function binlogProblems(server: Server): Promise<string[]> {
  const { database, variables } = server;
  try {
    const { Binlog_Do_DB: only, Binlog_Ignore_DB: ignored } = await server.binlogStatus();
    const lists = (names = ""): boolean => names.split(",").includes(server.fold(database.name));
    if (only ? !lists(only) : lists(ignored)) {
      const change = only ? `add binlog_do_db = ${database.name} to` : "take it out of binlog_ignore_db in";
      return [`The binlog leaves out ${database.name}: ${change} my.cnf, and restart the server`];
    }
    const setting = "log_replica_updates" in variables ? "log_replica_updates" : "log_slave_updates";
    if (variables[setting] === "ON" || !(await server.isReplica())) return [];
    return [
      `It is a replica that does not log what it replicates: put ${setting} = ON in my.cnf and restart it, or read from its primary`,
    ];
  } catch (error) {
    if (errnoOf(error) !== PRIVILEGE_DENIED) throw error;
    return [missingGrant(server, "REPLICATION CLIENT")];
  }
}

async function databaseProblems(server: Server): Promise<string[]> {
  const { database } = server;
  const { name } = database;
  try {
    await database.rows(sql`SHOW TABLES FROM ${sql.identifier(name)}`);
    return [];
  } catch (error) {
    if (errnoOf(error) === DATABASE_DENIED) return [missingGrant(server, "SELECT", `\`${name}\`.*`)];
    if (errnoOf(error) !== NO_SUCH_DATABASE) throw error;
    return [`It has no database named ${name}: create it, or mend the end of the URL`];
  }
}
