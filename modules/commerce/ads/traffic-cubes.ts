import { countDistinct, cube } from "../../model/mod.ts";
import { BY_PLACE, PLACE } from "../dim/place.ts";
import { actions } from "../dwd/action.ts";
import { displays } from "../dwd/display.ts";
import { errors } from "../dwd/error.ts";
import { pageViews } from "../dwd/page.ts";
import { searches } from "../dwd/search.ts";
import { appStarts } from "../dwd/start.ts";
import { visitors } from "../dws/visitor.ts";

const WHO = ["mid", "user_id", "channel"] as const;
const DEVICE = ["device_brand", "device_model", "os", "app_version"] as const;
const measures = { devices: countDistinct("mid"), users: countDistinct("user_id") };

export const trafficCubes = [
  cube("page_views", pageViews, {
    measures,
    dimensions: [
      ...WHO,
      ...DEVICE,
      ...PLACE,
      "session_id",
      "page_id",
      "last_page_id",
      "item",
      "item_type",
      "source_type",
      "during_time",
    ],
    hierarchies: BY_PLACE,
    rollups: [
      { by: [...PLACE, "channel"], measures: ["count"], grain: "hour" },
      { by: ["page_id", "last_page_id", "channel"], measures: ["count"] },
      { by: DEVICE, measures: ["count"] },
      { measures: ["count", "devices", "users"] },
      { by: ["user_id"] },
    ],
  }),
  cube("visitors", visitors, {
    measures,
    dimensions: [...WHO, ...PLACE, "is_new", "gender", "age", "age_band"],
    hierarchies: BY_PLACE,
    rollups: [
      { measures: ["count", "devices"], grain: "hour" },
      ...([[], ["province_id"], ["region"], ["channel"], ["is_new"]] as const).map((by) => ({
        by,
        measures: ["count", "devices"] as const,
      })),
      { by: [...PLACE, "mid"] },
    ],
  }),
  cube("searches", searches, {
    measures,
    dimensions: [...WHO, "keyword"],
    rollups: [{ by: ["keyword"], measures: ["count"] }],
  }),
  cube("app_starts", appStarts, {
    measures,
    dimensions: [
      ...WHO,
      ...DEVICE,
      ...PLACE,
      "entry",
      "loading_time",
      "open_ad_id",
      "open_ad_ms",
      "open_ad_skip_ms",
    ],
    hierarchies: BY_PLACE,
  }),
  cube("displays", displays, {
    measures,
    dimensions: [...WHO, "page_id", "display_type", "item", "item_type", "pos_id", "order", "pos_seq"],
  }),
  cube("actions", actions, { measures, dimensions: [...WHO, "page_id", "action_id", "item", "item_type"] }),
  cube("errors", errors, { measures, dimensions: [...WHO, ...DEVICE, "page_id", "error_code", "msg"] }),
];
