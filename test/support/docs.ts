import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./process.ts";

export const readPage = (page) => readFileSync(join(ROOT, page), "utf8");

export const codeBlocks = (page, language) =>
  Array.from(readPage(page).matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "gs")), ([, code]) => code);
