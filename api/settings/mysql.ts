import { unescape as decoded } from "node:querystring";
import { z } from "zod";
import { type Address, SSL_MODES } from "../../modules/mysql/mod.ts";
import { url } from "./values.ts";

const EXAMPLE = "mysql://user:password@127.0.0.1:3306/shop";

const options = z.strictObject({
  "ssl-mode": z.string().toUpperCase().pipe(z.enum(SSL_MODES)).optional(),
  "ssl-ca": z.string().optional(),
});

export const mysqlAddress = url(
  /^(mysql|mariadb)$/,
  `${EXAMPLE}, with any / ? # or % in the password percent-encoded`,
).transform((text, context): Address => {
  const { hostname, port, username, password, pathname, searchParams } = new URL(text);
  const { data } = options.safeParse(Object.fromEntries(searchParams));
  if (!/^\/[^/]+$/.test(pathname))
    context.addIssue(`must end in the name of the database, as ${EXAMPLE} does`);
  if (!data) context.addIssue(`takes only ssl-ca, and ssl-mode as one of ${SSL_MODES.join(", ")}`);
  return {
    host: hostname.replace(/^\[|\]$/g, ""),
    port: Number(port || 3306),
    user: decoded(username),
    password: decoded(password),
    database: decoded(pathname.slice(1)),
    sslMode: data?.["ssl-mode"] ?? (data?.["ssl-ca"] ? "VERIFY_CA" : "PREFERRED"),
    sslCa: data?.["ssl-ca"],
  };
});

export const mysqlSettings = z
  .object({ FRESHET_MYSQL_URL: mysqlAddress.optional(), FRESHET_MYSQL_SOURCE: z.string().optional() })
  .transform(({ FRESHET_MYSQL_URL: address, FRESHET_MYSQL_SOURCE: source }) =>
    address ? { address, source } : null,
  );
