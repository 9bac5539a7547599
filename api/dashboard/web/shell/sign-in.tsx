import type { VNode } from "preact";
import { call, needsToken } from "../client/api.ts";
import { token } from "../client/preferences.ts";
import { type Fields, Form } from "../parts/controls.tsx";
import { t } from "../text/format.ts";

/** The token is kept only if it has the scope. */
export function SignIn({ scope = "read" }: { scope?: string }): VNode {
  const signIn = async ({ secret = "" }: Fields): Promise<void> => {
    const { data } = await call<{ data: { scopes: string[] } }>(
      "/v1/whoami",
      "GET",
      undefined,
      secret.trim(),
    ).catch((error) =>
      Promise.reject(
        error.code === "unauthorized" ? new Error(t("This token is unknown or revoked")) : error,
      ),
    );
    const lacking = ["read", scope].find((needed) => !data.scopes.includes(needed));
    if (lacking) throw new Error(t("This token lacks the scope {0}", lacking));
    token.value = secret.trim();
    needsToken.value = false;
  };
  return (
    <section class="card gate">
      <img src="assets/logo.svg" alt="" />
      <h1>{t("Sign in")}</h1>
      <p class="note">
        {t("This page needs a token with the scope {0}. It stays in this browser until you sign out.", scope)}
      </p>
      <Form class="stack" onSubmit={signIn}>
        <input
          name="secret"
          type="password"
          autoComplete="current-password"
          aria-label={t("Token")}
          placeholder={t("Token")}
          required
        />
        <button type="submit" class="primary">
          {t("Sign in")}
        </button>
      </Form>
      <p class="note">
        {t("To make one:")}{" "}
        <code>freshet token create wall --scope {[...new Set(["read", scope])].join()}</code>
      </p>
    </section>
  );
}
