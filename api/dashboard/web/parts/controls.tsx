import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { t } from "../text/format.ts";
import { Icon, type IconName } from "./icon.tsx";

export type Options = readonly (readonly [value: string, label: string])[];

interface ChoiceProps {
  readonly label: string;
  readonly options: Options;
  readonly value: string | undefined;
  onChange(value: string): void;
}

export const Tabs = ({ label, options, value, onChange }: ChoiceProps): VNode => (
  <fieldset class="tabs" aria-label={label}>
    {options.map(([own, text]) => (
      <button key={own} type="button" aria-pressed={own === value} onClick={() => onChange(own)}>
        {text}
      </button>
    ))}
  </fieldset>
);

export const Select = ({ label, options, value, onChange }: ChoiceProps): VNode => (
  <select aria-label={label} value={value} onChange={({ currentTarget }) => onChange(currentTarget.value)}>
    {options.map(([own, text]) => (
      <option key={own} value={own}>
        {text}
      </option>
    ))}
  </select>
);

interface IconButtonProps {
  readonly icon: IconName;
  readonly label: string;
  onClick(): void;
}

export const IconButton = ({ icon, label, onClick }: IconButtonProps): VNode => (
  <button type="button" class="plain" aria-label={label} title={label} onClick={onClick}>
    <Icon name={icon} />
  </button>
);

export type Fields = Readonly<Record<string, string | undefined>>;

interface FormProps {
  readonly children: ComponentChildren;
  readonly class?: string;
  /** The fields include the button that was pressed. What it throws is shown. */
  onSubmit(fields: Fields): unknown;
}

export function Form({ children, onSubmit, class: kind = "row" }: FormProps): VNode {
  const [problem, setProblem] = useState("");
  const submit = async (event: SubmitEvent): Promise<void> => {
    event.preventDefault();
    setProblem("");
    try {
      await onSubmit(
        Object.fromEntries(new FormData(event.target as HTMLFormElement, event.submitter)) as Fields,
      );
    } catch (error) {
      setProblem((error as Error).message);
    }
  };
  return (
    <form class={kind} onSubmit={submit}>
      {children}
      {problem && <Notice tone="bad">{problem}</Notice>}
    </form>
  );
}

export const Notice = ({
  tone = "warn",
  children,
}: {
  tone?: "warn" | "bad";
  children: ComponentChildren;
}): VNode => (
  <p class={`notice ${tone}`} role="alert">
    <Icon name="warning" />
    <span>{children}</span>
  </p>
);

/** The clipboard's own API is missing over plain HTTP, as on a shop's network. The old command is not. */
export function Code({ text }: { text: string }): VNode {
  const [copied, setCopied] = useState("");
  const copy = ({ currentTarget }: MouseEvent): void => {
    getSelection()?.selectAllChildren((currentTarget as Element).nextElementSibling as Element);
    if (document.execCommand("copy")) setCopied(text);
  };
  return (
    <div class="code">
      <button type="button" onClick={copy}>
        <Icon name="copy" />
        {copied === text ? t("Copied") : t("Copy")}
      </button>
      <pre>{text}</pre>
    </div>
  );
}

export const Chip = ({ text, onRemove }: { text: string; onRemove(): void }): VNode => (
  <span class="chip">
    <span>{text}</span>
    <IconButton icon="close" label={t("Remove {0}", text)} onClick={onRemove} />
  </span>
);
