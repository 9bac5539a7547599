import { afterAll, describe } from "bun:test";
import { FLAVORS, namespaceIn } from "../../../test/e2e/support/elasticsearch.ts";
import { service } from "../../../test/e2e/support/services.ts";
import { hashText } from "../../rows/mod.ts";
import { sinkContract } from "../sink.contract.ts";

for (const flavor of FLAVORS) {
  const cluster = namespaceIn((await service(flavor)).url);
  describe(flavor, () => {
    afterAll(() => cluster[Symbol.asyncDispose]());
    sinkContract((place) => cluster.open([], { generation: hashText(place).toString(16) }), {
      inParts: true,
    });
  });
}
