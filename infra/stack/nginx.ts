import { debianPackage } from "./registries.ts";

/** For the test of infra/nginx.conf. The program is `usr/sbin/nginx`. */
export const nginxPackage = debianPackage("nginx", ["nginx"]);
