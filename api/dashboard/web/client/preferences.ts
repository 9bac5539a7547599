import { effect, type Signal, signal } from "@preact/signals";

/** A value that outlives the page. Warehouses behind one host differ by path, and each has its own. */
function remembered(name: string, usual: string): Signal<string> {
  const key = `freshet.1${location.pathname}${name}`;
  const kept = signal(localStorage.getItem(key) ?? usual);
  effect(() => (kept.value === usual ? localStorage.removeItem(key) : localStorage.setItem(key, kept.value)));
  return kept;
}

export const token = remembered("token", "");
export const language = remembered("language", navigator.language.startsWith("zh") ? "zh-CN" : "en");
export const theme = remembered(
  "theme",
  matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light",
);

effect(() => {
  document.documentElement.lang = language.value;
  document.documentElement.dataset.theme = theme.value;
});
