import type { ComponentChildren, VNode } from "preact";
import { language, theme, token } from "../client/preferences.ts";
import { IconButton } from "../parts/controls.tsx";
import { t } from "../text/format.ts";

function signOut(): void {
  token.value = "";
  location.reload();
}

const toggleFullScreen = (): Promise<void> =>
  document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();

export function Header({ children }: { children?: ComponentChildren }): VNode {
  const isEnglish = language.value === "en";
  const isDark = theme.value === "dark";
  return (
    <header class="masthead">
      <a class="brand" href="#/">
        <img src="assets/logo.svg" alt="" />
        Freshet
      </a>
      {children}
      <div class="switches">
        <button type="button" class="plain" onClick={() => (language.value = isEnglish ? "zh-CN" : "en")}>
          {isEnglish ? "中文" : "EN"}
        </button>
        <IconButton
          icon={isDark ? "light" : "dark"}
          label={isDark ? t("Light theme") : t("Dark theme")}
          onClick={() => (theme.value = isDark ? "light" : "dark")}
        />
        {document.fullscreenEnabled && (
          <IconButton icon="expand" label={t("Full screen")} onClick={toggleFullScreen} />
        )}
        {token.value && <IconButton icon="leave" label={t("Sign out")} onClick={signOut} />}
      </div>
    </header>
  );
}
