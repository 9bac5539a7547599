import { freshNamespace, service } from "../../../test/e2e/support/services.ts";
import { Zone } from "../../calendar/mod.ts";
import { Links } from "../../links/mod.ts";
import { sinkContract } from "../sink.contract.ts";
import { ClickHouseSink } from "./sink.ts";

const { url } = await service("clickhouse");
const namespaces = new Map();
const open = (namespace) =>
  ClickHouseSink.open({
    url,
    namespace,
    generation: "0000000a",
    zone: new Zone("Asia/Shanghai"),
    links: new Links(),
  });

sinkContract((place) => open(namespaces.getOrInsertComputed(place, freshNamespace)), { inParts: true });
