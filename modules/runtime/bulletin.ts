/** How the processes of a group tell each other what they have written to one generation. Notes are JSON. */
export interface Bulletin {
  /** Whether this process does what must be done once. */
  readonly leads: boolean;
  /** A note that is posted as a batch is delivered can be read everywhere before that batch counts as settled. */
  post(topic: string, note: unknown): void;
  /** For a topic's one reader in this process: the notes since its last call, or null if it may have missed some. */
  read<T>(topic: string): Promise<T[] | null>;
  /** The leader pins its note, in place of the last. Each is given the one that stands, or null if that is out of reach. */
  swap<T>(own: T): Promise<T | null>;
}
