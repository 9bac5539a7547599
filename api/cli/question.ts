/** The request that asks a query in JSON, or a BI path such as `top/skus?date=2020-12-04`. */
export function requestOf(question: string): { url: URL; body: string | undefined } {
  const isJson = question.trimStart().startsWith("{");
  const path = isJson ? "/v1/query" : `/v1/bi/${question.replace(/^\/?(v1\/)?(bi\/)?/, "")}`;
  return { url: new URL(path, "http://localhost"), body: isJson ? question : undefined };
}
