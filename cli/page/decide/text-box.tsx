import type { JSX } from 'preact';
import { setDraft, useDraft } from '../drafts.js';

type Props = { draft: string; label: string; onSend?(): void } & JSX.IntrinsicElements['textarea'];

/** A box of several lines, whose text is kept until it is sent. */
export function TextBox({ draft, label, onSend, ...props }: Props) {
  const text = useDraft(draft) ?? '';
  function onKeyDown(event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }): void {
    if (event.key === 'Escape') event.currentTarget.blur();
    if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey) || event.repeat) return;
    event.preventDefault();
    onSend?.();
  }
  return (
    <textarea
      aria-label={label}
      placeholder={label}
      rows={Math.min(12, Math.max(2, text.split('\n').length))}
      value={text}
      onInput={({ currentTarget }) => setDraft(draft, currentTarget.value)}
      onKeyDown={onKeyDown}
      {...props}
    />
  );
}
