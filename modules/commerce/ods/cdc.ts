import { changeSource } from "../../model/mod.ts";

/** Changes to the shop's MySQL database. Each table's columns are declared beside the layer that reads it. */
export const cdc = changeSource("cdc", {
  secrets: [
    "passwd",
    "password",
    "user*.name",
    "real_name",
    "login_name",
    "nick_name",
    "consignee",
    "head_img",
    "phone",
    "phone_num",
    "consignee_tel",
    "email",
    "address",
    "delivery_address",
    "user_address",
  ],
});
