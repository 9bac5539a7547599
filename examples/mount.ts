// A program of your own, with the Northwind warehouse and its dashboard under /warehouse/.
//   FRESHET_ADMIN_TOKEN=$(openssl rand -hex 24) bun examples/mount.ts
import { embedFreshet } from "freshet";
import { Hono } from "hono";
import northwind from "./northwind.ts";

const freshet = await embedFreshet({ prefix: "/warehouse", model: northwind });

const app = new Hono()
  .all("/warehouse/*", (context) => freshet.fetch(context.req.raw))
  // The program decides what to show to those with no token.
  .get("/orders-so-far", async (context) => {
    const body = JSON.stringify({ measures: ["sales.orders"] });
    const answer = await freshet.request("/v1/query", { method: "POST", body });
    if (!answer.ok) return context.text("Try again shortly", 503);
    const { data } = (await answer.json()) as { data: [{ "sales.orders": number }] };
    return context.json({ orders: data[0]["sales.orders"] });
  });

// Bun ends a request after 10 quiet seconds unless told otherwise, and `?wait=true` may take longer.
const server = Bun.serve({
  hostname: "127.0.0.1",
  port: process.env.PORT ?? 3000,
  idleTimeout: 255,
  fetch: app.fetch,
});
console.log(`The dashboard is at ${server.url}warehouse/`);

for (const signal of ["SIGINT", "SIGTERM"]) {
  process.on(signal, async () => {
    await server.stop(true);
    await freshet.close();
    process.exit();
  });
}
