// Notices that a model has changed, and replaces its state and tables with ones made anew from the log.
export { RebuildRefused } from "./history.ts";
export * from "./rebuilds.ts";
export { logicIn, logicOf, type Recipe, recipeOf } from "./recipe.ts";
export { type Member, Roster, type RosterNote } from "./roster.ts";
export type { Sites } from "./sites.ts";
