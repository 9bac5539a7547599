import type { Database, Row } from "./database.ts";
import type { Random } from "./random.ts";
import type { Shop } from "./shop.ts";

export interface Sku {
  readonly row: Row<"sku_info">;
  readonly brandId: number;
  readonly title: string;
  readonly listPriceYuan: number;
  /** What people type to find it, the commonest first. */
  readonly keywords: readonly string[];
}

type Kind = [name: string, english: string, typicalPriceYuan: number];

// biome-ignore format: a shelf to a line
const DEPARTMENTS: Record<string, Record<string, Kind[]>> = {
  数码: {
    通讯: [["手机", "phone", 2400], ["智能手表", "smart watch", 800], ["充电宝", "power bank", 110]],
    电脑影音: [["笔记本电脑", "laptop", 4600], ["蓝牙耳机", "earbuds", 260], ["键盘", "keyboard", 220]],
  },
  家电: {
    大家电: [["电视", "4k tv", 2700], ["冰箱", "fridge", 2300]],
    小家电: [["电饭煲", "rice cooker", 280], ["咖啡机", "coffee maker", 650], ["台灯", "desk lamp", 120]],
  },
  服饰: {
    衣装: [["羽绒服", "down jacket", 560], ["衬衫", "shirt", 140]],
    鞋包: [["跑步鞋", "running shoes", 360], ["双肩包", "backpack", 180]],
  },
  美妆: { 护肤: [["面霜", "face cream", 190], ["防晒霜", "sunscreen", 90]], 彩妆: [["口红", "lipstick", 160]] },
  食品: { 冲饮: [["绿茶", "green tea", 80], ["咖啡豆", "coffee beans", 70]], 零食: [["坚果", "nuts", 45]] },
};
const BRANDS: string[] =
  "澄屿 Norvale 栖木集 Quillo 岚序 Tessary 拾穗里 Ombrel 砚白 Kivara 汀禾 Zelwin".split(" ");
const SERIES: string[] = "晨曦 远山 轻羽 星河 听雨 Air Pro Max Lite".split(" ");
const PITCHES: string[] = "匠心之选 日常百搭 口碑热卖 送礼自用两相宜 全新升级 官方直供 品质保障".split(" ");
const EDITIONS: string[] = ["标准款", "优选款", "礼盒装"];
const BADGES: string[] = ["【限时特惠】", "【新品】", "【热销】", ""];

export function preloadCatalog(database: Database, random: Random, skuCount: number): Sku[] {
  const kinds = preloadCategories(database);
  const brands = BRANDS.map((name, index) => {
    const logo = `https://img.shop.invalid/brand/${index + 1}.png`;
    return { name, id: database.preload("base_trademark", { tm_name: name, logo_url: logo }).id };
  });
  const skus: Sku[] = [];
  while (skus.length < skuCount) {
    const { id: categoryId, kind } = random.pick(kinds);
    const [noun, english, typicalPriceYuan] = kind;
    const brand = random.pickPopular(brands);
    const name = `${brand.name} ${random.pick(SERIES)}${random.between(2, 99)} ${noun}`;
    const description = `${name} ${random.pick(PITCHES)} ${english}`;
    const placement = { category3_id: categoryId, tm_id: brand.id };
    const spu = database.preload("spu_info", { spu_name: name, description, ...placement });
    const keywords = [noun, english, `${brand.name} ${noun}`, brand.name, `${brand.name} ${english}`];
    const basePriceYuan = typicalPriceYuan * (0.6 + random.fraction());
    for (const [tier, edition] of EDITIONS.slice(0, skuCount - skus.length).entries()) {
      const title = `${description} ${edition}`;
      const listPriceYuan = Math.round(basePriceYuan * (1 + tier / 5));
      const row = database.preload("sku_info", {
        spu_id: spu.id,
        price: listPriceYuan,
        sku_name: title,
        sku_desc: `${title} 七天无理由退换`,
        weight: random.between(10, 900),
        sku_default_img: `https://img.shop.invalid/sku/${random.digits(16)}.jpg`,
        is_sale: 1,
        ...placement,
      });
      skus.push({ row, brandId: brand.id, title, listPriceYuan, keywords });
    }
  }
  return skus;
}

function preloadCategories(database: Database): { id: number; kind: Kind }[] {
  return Object.entries(DEPARTMENTS).flatMap(([name, shelves]) => {
    const category1_id = database.preload("base_category1", { name }).id;
    return Object.entries(shelves).flatMap(([name, kinds]) => {
      const category2_id = database.preload("base_category2", { name, category1_id }).id;
      return kinds.map((kind) => ({
        id: database.preload("base_category3", { name: kind[0], category2_id }).id,
        kind,
      }));
    });
  });
}

export function pickWantedSku({ random, skus, options }: Shop): Sku {
  return (random.chance(options.hotSkuShare) ? skus[0] : undefined) ?? random.pickPopular(skus);
}

export function priceCents(sku: Sku): number {
  return Number(sku.row.values.price) * 100;
}

/** Reprices or renames a SKU, always from its listing, so that neither drifts over the weeks. */
export function reviseSku({ database, random, skus }: Shop): void {
  const { row, title, listPriceYuan } = random.pickPopular(skus);
  const price = Math.round((listPriceYuan * random.between(85, 110)) / 100);
  database.update(row, random.chance(0.7) ? { price } : { sku_name: random.pick(BADGES) + title });
}
