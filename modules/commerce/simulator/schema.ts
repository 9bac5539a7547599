/**
 * The columns of each table. `$` marks a decimal, held in hundredths until it is written, and `@` a DATETIME,
 * held in epoch milliseconds. The spelling `feight_fee` is gmall's.
 */
const DIMENSIONS = {
  base_region: "id region_name",
  base_province: "id name region_id area_code iso_code iso_3166_2",
  base_category1: "id name",
  base_category2: "id name category1_id",
  base_category3: "id name category2_id",
  base_trademark: "id tm_name logo_url",
  spu_info: "id spu_name description category3_id tm_id",
  sku_info: `id spu_id price sku_name sku_desc weight$ tm_id category3_id sku_default_img is_sale
    create_time@`,
  user_info: `id login_name nick_name passwd name phone_num email head_img user_level birthday gender
    create_time@ operate_time@ status`,
  coupon_info: `id coupon_name coupon_type condition_amount$ condition_num activity_id benefit_amount$
    benefit_discount$ create_time@ range_type limit_num taken_count start_time@ end_time@ operate_time@
    expire_time@ range_desc`,
  activity_info: "id activity_name activity_type activity_desc start_time@ end_time@ create_time@",
  activity_rule: `id activity_id activity_type condition_amount$ condition_num benefit_amount$
    benefit_discount$ benefit_level`,
  base_dic: "dic_code dic_name parent_code create_time@ operate_time@",
} as const;

const FACTS = {
  cart_info: `id user_id sku_id cart_price$ sku_num img_url sku_name is_checked create_time@ operate_time@
    is_ordered order_time@ source_type source_id`,
  favor_info: "id user_id sku_id spu_id is_cancel create_time@ cancel_time@",
  coupon_use: `id coupon_id user_id order_id coupon_status create_time@ get_time@ using_time@ used_time@
    expire_time@`,
  order_info: `id consignee consignee_tel total_amount$ order_status user_id payment_way delivery_address
    order_comment out_trade_no trade_body create_time@ operate_time@ expire_time@ process_status tracking_no
    parent_order_id img_url province_id activity_reduce_amount$ coupon_reduce_amount$ original_total_amount$
    feight_fee$ feight_fee_reduce$ refundable_time@`,
  order_detail: `id order_id sku_id sku_name img_url order_price$ sku_num create_time@ source_type source_id
    split_total_amount$ split_activity_amount$ split_coupon_amount$`,
  order_detail_activity: "id order_id order_detail_id activity_id activity_rule_id sku_id create_time@",
  order_detail_coupon: "id order_id order_detail_id coupon_id coupon_use_id sku_id create_time@",
  order_status_log: "id order_id order_status operate_time@",
  payment_info: `id out_trade_no order_id user_id payment_type trade_no total_amount$ subject payment_status
    create_time@ callback_time@ callback_content`,
  order_refund_info: `id user_id order_id sku_id refund_type refund_num refund_amount$ refund_reason_type
    refund_reason_txt refund_status create_time@`,
  refund_payment: `id out_trade_no order_id sku_id payment_type trade_no total_amount$ subject refund_status
    create_time@ callback_time@ callback_content`,
  comment_info: `id user_id nick_name head_img sku_id spu_id order_id appraise comment_txt create_time@
    operate_time@`,
  complaint_info: "id user_id order_id reason create_time@",
} as const;

type Schema = typeof DIMENSIONS & typeof FACTS;
type Names<Text> = Text extends `${infer First} ${infer Rest}`
  ? Names<First> | Names<Rest>
  : Text extends `${infer Name}${"$" | "@" | "\n"}`
    ? Names<Name>
    : Text;

export type Table = keyof Schema;
export type Value = string | number | bigint | null | undefined;
/** Some columns of a row. Those left out are NULL. */
export type Values<T extends Table> = { [Name in Names<Schema[T]>]?: Value };

export interface Column {
  readonly name: string;
  readonly mark: string;
  /** The name as it opens a JSON member. */
  readonly label: string;
}

export const DIMENSION_TABLES: readonly string[] = Object.keys(DIMENSIONS);

export const COLUMNS: ReadonlyMap<string, readonly Column[]> = new Map(
  Object.entries({ ...DIMENSIONS, ...FACTS }).map(([table, text]) => [
    table,
    Array.from(text.matchAll(/(\w+)([$@]?)/g), ([, name = "", mark = ""]) => ({
      name,
      mark,
      label: `"${name}":`,
    })),
  ]),
);
