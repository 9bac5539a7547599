import { render, type VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { needsToken, useCall } from "./client/api.ts";
import { timezone } from "./client/clock.ts";
import { token } from "./client/preferences.ts";
import type { Meta } from "./client/shapes.ts";
import { Notice } from "./parts/controls.tsx";
import { Header } from "./shell/header.tsx";
import { Shell } from "./shell/shell.tsx";
import { SignIn } from "./shell/sign-in.tsx";

/** The model can change under an open page, by a restart or a new route. */
const META_EVERY_MS = { known: 60_000, unknown: 3000 };

function App(): VNode {
  const [attempt, setAttempt] = useState(0);
  const [meta, setMeta] = useState<Meta>();
  const loaded = useCall<Meta>("/v1/meta", `${attempt} ${token.value}`);
  useEffect(() => {
    if (loaded.body) {
      timezone.value = loaded.body.timezone;
      setMeta(loaded.body);
    }
    const timer = setTimeout(
      () => setAttempt(attempt + 1),
      loaded.body ? META_EVERY_MS.known : META_EVERY_MS.unknown,
    );
    return () => clearTimeout(timer);
  }, [loaded]);
  if (meta && !needsToken.value) return <Shell meta={meta} />;
  return (
    <>
      <Header />
      <main>
        {needsToken.value ? <SignIn /> : loaded.error && <Notice tone="bad">{loaded.error.message}</Notice>}
      </main>
    </>
  );
}

render(<App />, document.body);
