/** A shop's tables may travel on partitions of their own, and one may fall minutes behind another. */
export const GRACE = { graceSeconds: 15 * 60 };
