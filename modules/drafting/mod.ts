// Drafts a model from files or a database. Each guess is tried with the warehouse's own readers, on every row.
export * from "./draft.ts";
export * from "./origins/database.ts";
export * from "./origins/files.ts";
export * from "./origins/origin.ts";
export * from "./typescript.ts";
