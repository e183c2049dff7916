import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Row } from '../../inspector/protocol.js';
import { TextBox } from '../decide/text-box.js';
import { setDraft, useDraft } from '../drafts.js';

const styles: Record<string, string> = { '+': 'added', '-': 'removed', '\\': 'remark' };

function CommentBox({ draft, label }: { draft: string; label: string }) {
  const ref = useRef<HTMLDivElement>(null);
  const isNew = useDraft(draft) === '';
  useLayoutEffect(() => {
    if (isNew) ref.current?.querySelector('textarea')?.focus({ preventScroll: true });
  }, []);
  return (
    <div class="comment" ref={ref}>
      <TextBox
        draft={draft}
        label={label}
        onBlur={({ currentTarget }) => currentTarget.value === '' && setDraft(draft)}
      />
      <button type="button" onClick={() => setDraft(draft)}>
        Delete
      </button>
    </div>
  );
}

interface Props {
  row: Row;
  /** The key of its comment, if it can take one. */
  draft: string | undefined;
  children: ComponentChildren;
}

export function Line({ row: { sign, before, after }, draft, children }: Props) {
  const hasComment = useDraft(draft ?? '') !== undefined;
  if (sign === '@') return <div class="line hunk">{`from line ${after}`}</div>;
  const isCode = sign !== '\\';
  const numbers = [sign !== '+' && before, sign !== '-' && after].map((number, side) => (
    <span key={side ? 'after' : 'before'} data-number={(isCode && number) || undefined} />
  ));
  const label = `Comment on ${sign === '-' ? `removed line ${before}` : `line ${after}`}`;
  return (
    <>
      <div class={`line ${styles[sign] ?? ''}`}>
        {draft && isCode ? (
          <button type="button" class="numbers" aria-label={label} onClick={() => hasComment || setDraft(draft, '')}>
            {numbers}
          </button>
        ) : (
          <span class="numbers">{numbers}</span>
        )}
        <span class="sign">{isCode && sign}</span>
        <code>{children}</code>
      </div>
      {draft && hasComment && <CommentBox draft={draft} label={label} />}
    </>
  );
}
