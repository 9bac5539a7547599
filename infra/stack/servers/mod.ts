import { clickhouse } from "./clickhouse.ts";
import { elasticsearch } from "./elasticsearch.ts";
import { kafka } from "./kafka.ts";
import { mariadb } from "./mariadb.ts";
import { maxwell } from "./maxwell.ts";
import { mysql } from "./mysql.ts";
import { opensearch } from "./opensearch.ts";
import { redis } from "./redis.ts";

export const SERVERS = { kafka, redis, clickhouse, elasticsearch, opensearch, mariadb, mysql, maxwell };

export type ServerName = keyof typeof SERVERS;
