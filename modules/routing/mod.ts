// Tables that the model does not know, declared at run time. Each is a small model of its own that follows the log.
export * from "./column-types.ts";
export * from "./description.ts";
export { RouteError } from "./errors.ts";
export * from "./names.ts";
export { FieldProfile } from "./profile.ts";
export { sourceName } from "./request.ts";
export * from "./route.ts";
export type { PlaceOf, RouteRunner } from "./route-runner.ts";
export * from "./routing.ts";
