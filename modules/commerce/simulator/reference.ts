import type { Database } from "./database.ts";

export interface Province {
  readonly id: number;
  readonly name: string;
  readonly areaCode: string;
}

const REGIONS: string[] = ["华北", "华东", "东北", "华中", "华南", "西南", "西北"];

/** Name, region, area code and ISO letters, from the most shoppers to the fewest. */
const PROVINCES: string = `
  广东 5 44 GD, 江苏 2 32 JS, 浙江 2 33 ZJ, 山东 2 37 SD, 上海 2 31 SH, 北京 1 11 BJ, 四川 6 51 SC,
  河南 4 41 HA, 湖北 4 42 HB, 福建 2 35 FJ, 湖南 4 43 HN, 河北 1 13 HE, 安徽 2 34 AH, 辽宁 3 21 LN,
  陕西 7 61 SN, 重庆 6 50 CQ, 江西 2 36 JX, 广西 5 45 GX, 云南 6 53 YN, 天津 1 12 TJ, 山西 1 14 SX,
  黑龙江 3 23 HL, 贵州 6 52 GZ, 吉林 3 22 JL, 内蒙古 1 15 NM, 新疆 7 65 XJ, 甘肃 7 62 GS, 海南 5 46 HI,
  香港 5 81 HK, 台湾 2 71 TW, 宁夏 7 64 NX, 青海 7 63 QH, 澳门 5 82 MO, 西藏 6 54 XZ`;
/** ISO numbered these two differently from China's own area codes. */
const ISO_NUMBERS: Record<string, string> = { HK: "91", MO: "92" };

/** Each group's own name, then the names of its codes from 01 up. */
const DICTIONARY: Record<string, string> = {
  "07": "退款状态 审核中 已批准 已驳回 买家已寄回 退款完成 退款失败",
  "10": "订单状态 未支付 已支付 已取消 已完成 退款中 退款完成",
  "11": "支付方式 支付宝 微信 银联",
  "12": "评价 好评 中评 差评 自动",
  "13": "退款原因 质量问题 与描述不符 缺货 尺码不合 下错单 不想要了 其他",
  "14": "优惠券状态 未使用 使用中 已使用",
  "15": "退款类型 仅退款 退货退款",
  "16": "支付状态 未支付 已支付 已取消",
  "24": "来源 搜索 推广 推荐 活动",
  "31": "活动类型 满额减 满件折 直接折扣",
  "32": "优惠券类型 满减券 满件折扣券 代金券",
  "33": "优惠券范围 品类 品牌 单品",
  "35": "付款途径 在线支付 货到付款",
};

export function preloadProvinces(database: Database): Province[] {
  for (const [index, name] of REGIONS.entries()) {
    database.preload("base_region", { id: String(index + 1), region_name: name });
  }
  return PROVINCES.split(",").map((entry) => {
    const [name = "", region, number, letters = ""] = entry.trim().split(" ");
    const areaCode = `${number}0000`;
    const { id } = database.preload("base_province", {
      name,
      region_id: region,
      area_code: areaCode,
      iso_code: `CN-${ISO_NUMBERS[letters] ?? number}`,
      iso_3166_2: `CN-${letters}`,
    });
    return { id, name, areaCode };
  });
}

export function preloadDictionary(database: Database): void {
  for (const [group, names] of Object.entries(DICTIONARY)) {
    for (const [index, name] of names.split(" ").entries()) {
      const [code, parent] = index === 0 ? [group, null] : [`${group}0${index}`, group];
      database.preload("base_dic", { dic_code: code, dic_name: name, parent_code: parent });
    }
  }
}
