import { z } from "zod";
import manifest from "../../../package.json" with { type: "json" };
import { type Endpoint, isOpen, type Operation } from "../endpoint.ts";
import { failure } from "../schemas.ts";

type Schema = z.core.JSONSchema.BaseSchema;

const ERROR = z.object({ error: failure }).meta({ id: "Error" });

/** An OpenAPI 3.1 document. */
export class ApiDocument {
  readonly #schemas: Record<string, unknown> = {};
  readonly #error = this.#convert(ERROR, "output", "error");

  /** `open` names the routes that need no token. */
  constructor(
    private readonly operations: readonly Operation[],
    private readonly open: readonly string[],
  ) {}

  toJSON(): object {
    const paths: Record<string, Record<string, object>> = {};
    for (const { method, path: own, endpoint } of this.operations) {
      for (const [path, particular] of Object.entries({ [own]: {}, ...endpoint.instances?.() })) {
        const operation = this.#operation({ method, path, endpoint: { ...endpoint, ...particular } });
        paths[path] = { ...paths[path], [method.toLowerCase()]: operation };
      }
    }
    return {
      openapi: "3.1.0",
      info: { title: "Freshet", version: manifest.version, description: manifest.description },
      // Relative, so that it holds under a proxy's path prefix too.
      servers: [{ url: "." }],
      paths,
      components: {
        schemas: this.#schemas,
        securitySchemes: {
          bearer: { type: "http", scheme: "bearer" },
          basic: { type: "http", scheme: "basic", description: "Any user name, and the token as password" },
        },
      },
    };
  }

  #operation({ method, path, endpoint }: Operation): object {
    const { summary, query, body, consumes, reply, produces, statuses = [200] } = endpoint;
    const id = `${method.toLowerCase()}${path}`.replaceAll(/[^\p{L}\d_-]+/gu, ".").replace(/\.$/, "");
    const content = (json: Schema | undefined, others: readonly string[] = []): object => ({
      ...(json && { "application/json": { schema: json } }),
      ...Object.fromEntries(others.map((type) => [type, {}])),
    });
    const error = endpoint.failure
      ? { anyOf: [this.#error, this.#convert(endpoint.failure, "output", `${id}.error`)] }
      : this.#error;
    const failed = {
      description: "An error",
      content: content(error),
    };
    const replied = content(reply && this.#convert(reply, "output", `${id}.reply`), produces);
    const { properties = {}, required = [] } = query ? this.#convert(query, "input", `${id}.query`) : {};
    return {
      operationId: id,
      tags: [/^\/v1\/([^/]+)/.exec(path)?.[1] ?? "other"],
      summary,
      ...this.#access(endpoint),
      parameters: [
        ...Array.from(path.matchAll(/\{(\w+)\}/g), ([, name]) => ({
          name,
          in: "path",
          required: true,
          schema: { type: "string" },
        })),
        ...Object.entries(properties).map(([name, schema]) => ({
          name,
          in: "query",
          description: (schema as Schema).description,
          required: required.includes(name),
          schema,
        })),
      ],
      requestBody: (body ?? consumes) && {
        required: !body?.safeParse(undefined).success,
        content: content(body && this.#convert(body, "input", `${id}.body`), consumes),
      },
      responses: {
        ...Object.fromEntries(
          statuses.map((status) => [
            status,
            { description: "Success", content: status === 204 || status >= 300 ? undefined : replied },
          ]),
        ),
        "4XX": failed,
        "5XX": failed,
      },
    };
  }

  #access(endpoint: Endpoint): object {
    const { scope } = endpoint;
    if (scope === "public" || isOpen(endpoint, this.open))
      return { description: "Needs no token.", security: [] };
    const scopes = scope === "any" ? [] : [scope];
    return {
      description: scope === "any" ? "Takes any token." : `Needs the scope \`${scope}\`.`,
      security: [{ bearer: scopes }, { basic: scopes }],
    };
  }

  /** Schemas that have an id, or that contain themselves, become components. The latter are named after `place`. */
  #convert(schema: z.ZodType, io: "input" | "output", place: string): Schema {
    const converted = z.toJSONSchema(z.tuple([schema]), { io, unrepresentable: "any" });
    const prefix = `${place.replaceAll(/[^\w.-]/g, "_")}.`;
    const { $defs, prefixItems } = JSON.parse(
      JSON.stringify(converted)
        .replaceAll("#/$defs/", "#/components/schemas/")
        .replaceAll("__schema", prefix),
    );
    Object.assign(this.#schemas, $defs);
    return prefixItems[0];
  }
}
