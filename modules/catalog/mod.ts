// What a model is, told from its declarations: layers, lineage, the bus matrix, stages and plans.
export { BUS_MATRIX, busMatrixOf } from "./bus-matrix.ts";
export { LINEAGE, lineageOf } from "./lineage.ts";
export { domainOf, LAYERS, layerOf } from "./placing.ts";
export { planLines } from "./plan-lines.ts";
export { cubesOf } from "./report-cubes.ts";
export { STAGE, type Stage, stagesOf } from "./stages.ts";
