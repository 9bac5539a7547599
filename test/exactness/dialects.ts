import { canal } from "./envelopes/canal.ts";
import { debezium } from "./envelopes/debezium.ts";
import { maxwell } from "./envelopes/maxwell.ts";

// What a row may do within one second, given the images that it passes through (null when it is absent).
const anything = () => true;
/** With no positions, nothing tells which of two deleted images was the last. */
const oneDelete = (images) => images.slice(1).filter((image) => image === null).length <= 1;
const noReturn = (images) => new Set(images.map((image) => JSON.stringify(image))).size === images.length;
const oneChange = (images) => images.length <= 2;

const dialect = (name, encode, isDecidable, rest = {}) => ({
  name,
  encode,
  isDecidable,
  hasSnapshots: true,
  ...rest,
});

export const DIALECTS = [
  dialect("Maxwell", maxwell({}), oneDelete),
  dialect("Maxwell with positions", maxwell({ hasPositions: true }), anything),
  dialect("Maxwell without nulls", maxwell({ omitsNulls: true }), oneDelete),
  dialect("minimal Maxwell", maxwell({ isMinimal: true }), oneChange),
  dialect("minimal Maxwell with positions", maxwell({ isMinimal: true, hasPositions: true }), anything),
  dialect("Canal", canal, noReturn, { hasSnapshots: false }),
  // A row that returns to an earlier value is decidable only if each table's seconds come whole and in order.
  dialect("Canal in whole seconds", canal, oneDelete, { hasSnapshots: false, keepsSecondsWhole: true }),
  dialect("Debezium", debezium({}), anything),
  dialect("Debezium with schemas", debezium({ hasSchema: true }), anything),
];
