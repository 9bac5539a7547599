import type { VNode } from "preact";

const PATHS = {
  today: "M3 13h4l3-8 4 14 3-6h4",
  explore: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zm5 12 5 5",
  risk: "M12 3l8 3v6c0 4.5-3.5 7.5-8 9-4.5-1.5-8-4.5-8-9V6zm0 5v5m0 3v.01",
  pipeline: "M3 9h5v6H3zm13-6h5v6h-5zm0 12h5v6h-5zM8 12h4m4-6h-4v12h4",
  light:
    "M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8zm0-6v2m0 16v2M2 12h2m16 0h2M5 5l1.4 1.4m11.2 11.2L19 19M5 19l1.4-1.4M17.6 6.4 19 5",
  dark: "M20 14.5A8.5 8.5 0 1 1 9.5 4 7 7 0 0 0 20 14.5z",
  expand: "M4 9V4h5m6 0h5v5m0 6v5h-5m-6 0H4v-5",
  leave: "M10 4H5v16h5m5-12 4 4-4 4m4-4H9",
  close: "M6 6l12 12M18 6 6 18",
  download: "M12 4v11m-4-4 4 4 4-4M5 20h14",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  warning: "M12 4l9 16H3zm0 6v4m0 3v.01",
};

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }): VNode => (
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);
