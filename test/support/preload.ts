import { setDefaultTimeout } from "bun:test";

// Many tests open a real warehouse, and two shared cores can be slow to do so.
setDefaultTimeout(120_000);
