// A book has several authors, and an author several books.
import { bridge, changeSource, cube, decimal, id, label, model, money, sum, table } from "freshet/model";

const db = changeSource("db");

const credits = table("dim_product_credit", {
  grain: "one row per author of a book",
  from: db.table("credits", {
    key: ["book_id", "author"],
    columns: { book_id: id(), author: label(), share: decimal(2) },
  }),
});

const sales = table("dwd_trade_sale", {
  grain: "one row per book sold",
  from: db.table("sales", { key: "id", columns: { id: id(), book_id: id(), price: money() } }),
});

export default model({
  cubes: [
    cube("sales", sales, {
      dimensions: ["book_id"],
      measures: { revenue: sum("price") },
      bridges: {
        author: bridge(credits, { on: "book_id", by: "book_id", take: "author" }),
        payee: bridge(credits, { on: "book_id", by: "book_id", take: "author", weight: "share" }),
      },
    }),
  ],
});
