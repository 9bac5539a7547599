// What Freshet is told at run time, and where its collectors have got to. Unlike state, no log can rebuild it.
export * from "./control.ts";
export * from "./joined-control.ts";
export * from "./shelf.ts";
export * from "./sqlite-control.ts";
