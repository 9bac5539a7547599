/** The events of a live stream. Freshet writes each as one `data:` line of JSON. */
export async function* eventsOf<T>(response: Response): AsyncGenerator<T> {
  const reader = (response.body as ReadableStream).pipeThrough(new TextDecoderStream()).getReader();
  for (let unread = "", read = await reader.read(); !read.done; read = await reader.read()) {
    const events = (unread + read.value).split("\n\n");
    unread = events.pop() ?? "";
    for (const event of events) yield JSON.parse(event.slice("data: ".length));
  }
}
