import { debianPackage } from "./registries.ts";

/** For the test of infra/alerts.yml. The program is `usr/bin/promtool`. */
export const prometheusPackage = debianPackage("prometheus", ["prometheus"]);
