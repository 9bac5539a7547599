import { LevelStore } from "./level-store.ts";
import { storeContract } from "./store.contract.ts";

storeContract((place) => LevelStore.open(place));
