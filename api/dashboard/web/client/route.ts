// All that a page shows is in the URL's fragment, so any view can be shared and Back undoes a step.
import { signal } from "@preact/signals";

type Parameters = Readonly<Record<string, string | undefined>>;

function read(): { page: string; params: Parameters } {
  const [page = "", ...search] = location.hash.replace(/^#\/?/, "").split("?");
  return { page, params: Object.fromEntries(new URLSearchParams(search.join("?"))) };
}

export const route = signal(read());

addEventListener("hashchange", () => {
  route.value = read();
});

export function linkTo(page: string, params: Parameters = {}): string {
  const given = Object.entries(params).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return `#/${page}${given.length > 0 ? `?${new URLSearchParams(given)}` : ""}`;
}

/** Stays on this page. An undefined parameter is removed. */
export function change(params: Parameters): void {
  location.hash = linkTo(route.value.page, { ...route.value.params, ...params });
  route.value = read();
}
