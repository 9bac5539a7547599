// What shoppers type, and what they expect to find.
import { MemberTests } from "../query/filters.ts";
import { COLUMNS } from "./things.contract.ts";

export const matching = (of, search) =>
  new MemberTests(of, of, COLUMNS[of]).condition({ operator: "match", values: [search] });

export const NAMES = [
  /* 0 */ "小米10 至尊纪念版 双模5G 120Hz高刷新率 8GB+128GB 游戏手机",
  /* 1 */ "小米100 红色 手机壳",
  /* 2 */ "红米手机 小屏 128G 5 件",
  /* 3 */ "Apple iPhone 12 (A2404) 64GB 6.1英寸",
  /* 4 */ "ＩＰＨＯＮＥ１２\nＰｒｏ",
  /* 5 */ "iPhone 11 12GB phone-case",
  /* 6 */ "耐克男子运动鞋",
  /* 7 */ "Côte de Blaye™ Cafe\u0301s ΟΔΟΣ",
  /* 8 */ "Donaudampfschifffahrt カメラ",
  /* 9 */ "Donaudampfschifffahrtsgesellschaft 1.6 [a-z].*",
  /* 10 */ `${"x ".repeat(5000)}尾部 tail`,
  /* 11 */ "",
];

export const SEARCHES = [
  ["小米手机", [0, 1]],
  ["手机　小米", [0, 1]],
  ["小米10", [0]],
  ["小米壳", [1]],
  ["红米", [2]],
  ["米", [0, 1, 2]],
  ["纪念", [0]],
  ["耐克鞋", [6]],
  ["男运动鞋", [6]],
  ["小米电视", []],
  ["iphone", [3, 4, 5]],
  ["iphone12", [3, 4]],
  ["12 ｉＰｈｏｎｅ", [3, 4, 5]],
  ["pro, iphone!", [4]],
  ["phone", [5]],
  ["app", []],
  ["cafe", []],
  ["s", []],
  ["❤️ apple", [3]],
  ["o".repeat(200), []],
  ["o".repeat(10), []],
  ["5g", [0]],
  ["128gb", [0]],
  ["6.1", [3]],
  ["cote BLAYE cafés οδος", [7]],
  ["donaudampfschifffahrt", [8]],
  ["カメラ", [8]],
  ["[a-z]", [9]],
  ["TAIL 尾部", [10]],
  [".*", []],
  ["", []],
];
