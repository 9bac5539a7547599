import type { Risk } from "../../model/mod.ts";
import { BAD_REVIEW } from "../codes.ts";
import { status } from "./figures.ts";

export const risk: Risk = {
  subject: "user_id",
  listsMin: 2,
  ignoredParams: { status },
  lists: [
    {
      name: "refunds",
      description: "Users with many orders refunded",
      cube: "refunds",
      subject: "user_id",
      counted: "orders",
      rule: { min: 3, windowDays: 7 },
    },
    {
      name: "bad-reviews",
      description: "Users who gave many orders a bad review",
      cube: "comments",
      subject: "user_id",
      where: { appraise: BAD_REVIEW },
      counted: "orders",
      rule: { min: 3, windowDays: 7 },
    },
    {
      name: "complaints",
      description: "Users who complain often",
      cube: "complaints",
      subject: "user_id",
      counted: "count",
      rule: { min: 2, windowDays: 7 },
    },
    {
      name: "coupon-abuse",
      description: "Users who claim many coupons and use at most a fifth",
      cube: "coupons",
      subject: "user_id",
      counted: "count",
      rule: { min: 10, windowDays: 7 },
      evidence: { used: "used" },
      confirms: ({ count, used }) => Number(used) * 5 <= Number(count),
    },
    {
      name: "coupon-devices",
      description: "Devices on which many accounts claim coupons",
      cube: "actions",
      subject: "mid",
      where: { action_id: "get_coupon" },
      counted: "users",
      rule: { min: 3, windowDays: 7 },
      evidence: { claims: "count" },
      naming: { user_ids: "user_id" },
    },
  ],
};
