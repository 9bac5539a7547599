// Holds every reply in the tests to the OpenAPI document of the Freshet that gave it.
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";

const ajv = addFormats(new Ajv2020({ strict: false, validateSchema: false }));
const ERROR = { content: { "application/json": { schema: { $ref: "#/components/schemas/Error" } } } };

/** A schema with the components that it refers to, so that warehouses share what has been compiled. */
function standalone(schema, components, schemas = {}) {
  for (const [, name] of JSON.stringify(schema).matchAll(/"#\/components\/schemas\/([^"]+)"/g)) {
    if (name in schemas) continue;
    schemas[name] = components.schemas[name];
    standalone(schemas[name], components, schemas);
  }
  return { ...schema, components: { schemas } };
}

const byText = new Map();
const byObject = new WeakMap();

function validatorOf(schema, { components }) {
  return byObject.getOrInsertComputed(schema, () => {
    const whole = standalone(schema, components);
    return byText.getOrInsertComputed(JSON.stringify(whole), () => ajv.compile(whole));
  });
}

/** A path that is spelt out comes first. Failing all, a last parameter may span segments, as a report's name does. */
function operationFor({ paths }, method, path) {
  const templates = Object.keys(paths).filter((template) => paths[template][method]);
  const fitting = (last) =>
    templates.find((template) => {
      const parts = template.split(/\{\w+\}/).map(RegExp.escape);
      return new RegExp(`^${parts.join("[^/]+").replace(/\[\^\/\]\+$/, last)}$`).test(path);
    });
  return paths[path]?.[method] ?? paths[fitting("[^/]+") ?? fitting(".+")]?.[method];
}

/** What is wrong with a reply, or null. `json` is left out for a reply of another type, or with no body. */
export function mismatchOf(document, { method, path, status, type, json }) {
  const { responses = { "4XX": ERROR, "5XX": ERROR } } = operationFor(document, method, path) ?? {};
  const response = responses[status] ?? responses[`${Math.floor(status / 100)}XX`];
  if (!response) return `it has no status ${status}`;
  if (!response.content) return null;
  const media = response.content[type] ?? response.content["*/*"];
  if (!media) return `it has no type ${type}`;
  const { schema } = media;
  const validate = schema && json !== undefined && validatorOf(schema, document);
  if (!validate || validate(json)) return null;
  return validate.errors
    .map((it) => `${it.instancePath} ${it.message} ${JSON.stringify(it.params)}`)
    .join("; ");
}

/** Makes `request` throw for a reply that the document does not allow. `token` lets it ask for the document. */
export async function checked(request, token) {
  // The benchmarks share these helpers, and must not time the check.
  if (process.env.NODE_ENV !== "test") return request;
  const load = async () => (await request("/openapi.json", { headers: { Authorization: token } })).json();
  // A process may end at any time, so it is asked at once. If it has ended, so will the requests.
  let document = await load().catch(() => null);
  return async (target, init = {}) => {
    const response = await request(target, init);
    const method = (init.method ?? "GET").toLowerCase().replace("head", "get");
    // OpenAPI does not describe preflights.
    if (method === "options" && response.status === 204) return response;
    const type = response.headers.get("Content-Type")?.split(";")[0];
    // A body that is cut short is for the test to notice.
    const json =
      type === "application/json"
        ? await response
            .clone()
            .json()
            .catch(() => {})
        : undefined;
    const path = new URL(target, "http://localhost").pathname;
    const reply = { method, path, status: response.status, type, json };
    // Routes change the cubes.
    if (!document || mismatchOf(document, reply)) document = await load();
    const mismatch = mismatchOf(document, reply);
    if (mismatch)
      throw new Error(`The OpenAPI document does not allow the reply to ${method} ${path}: ${mismatch}`);
    return response;
  };
}
