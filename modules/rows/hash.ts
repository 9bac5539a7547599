import xxhash from "xxhash-wasm";

/** XXH64 of a text's UTF-8 bytes. These hashes are stored, so the function must never change. */
export const hashText: (text: string) => bigint = (await xxhash()).h64;
