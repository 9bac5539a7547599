/** A request about a route that the caller can mend. The message says how. */
export class RouteError extends Error {
  override readonly name = "RouteError";

  constructor(
    readonly code: "invalid_route" | "route_conflict" | "unknown_route",
    message: string,
  ) {
    super(message);
  }
}

export function invalid(message: string): never {
  throw new RouteError("invalid_route", message);
}

export function conflict(message: string): never {
  throw new RouteError("route_conflict", message);
}
