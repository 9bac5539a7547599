import { commerce } from "freshet/commerce";
import { extend } from "freshet/model";

export default extend(commerce, {
  retentionDays: { dwd_trade_order: 4, dwd_trade_order_detail: 4, dws_trade_order: 4, dwd_trade_refund: 4 },
});
