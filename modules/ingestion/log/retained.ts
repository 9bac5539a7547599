import { distance, type Entry, type LogReader, type Position } from "./log.ts";

/** All that a follower's log holds now, from its earliest record, about `bytesMax` at a time. */
export async function* retained(follower: LogReader, bytesMax: number): AsyncGenerator<readonly Entry[]> {
  const end = await follower.end();
  let appended = Promise.withResolvers<void>();
  const stopListening = follower.onAppend(() => appended.resolve());
  try {
    for (let from: Position = {}; distance(from, end) > 0; ) {
      appended = Promise.withResolvers();
      const { entries, to } = await follower.read(from, { bytesMax });
      // A log on a server gives only what it has fetched.
      if (distance(from, to) === 0) await appended.promise;
      from = to;
      yield entries;
    }
  } finally {
    stopListening();
  }
}
