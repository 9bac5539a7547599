/** JSON values of one kind, by name. A change has survived a power loss by the time it resolves. */
export interface Shelf<T> {
  get(name: string): Promise<T | null>;
  /** In the order of their names. */
  all(): Promise<Map<string, T>>;
  put(name: string, value: T): Promise<void>;
  remove(name: string): Promise<void>;
}

/** The control port. */
export interface Control {
  shelf<T>(kind: string): Shelf<T>;
  close(): Promise<void>;
}
