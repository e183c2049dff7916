import type { ComponentChildren } from 'preact';
import type { Finding } from '../../../machines/finding.js';

interface Props {
  finding: Finding;
  note?: string;
  isOpen?: boolean;
  children?: ComponentChildren;
}

export const Output = ({ text }: { text: string }) => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari lets no key scroll an element that cannot have the focus.
  <pre class="output" tabIndex={0}>
    {text}
  </pre>
);

export const Asked = ({ text }: { text: string | undefined }) =>
  text ? (
    <details class="finding">
      <summary class="clipped">What it was asked: {text.slice(0, 200)}</summary>
      <Output text={text} />
    </details>
  ) : null;

export function Found({
  finding: { id, source, severity, title, file, line, evidence },
  note,
  isOpen,
  children,
}: Props) {
  return (
    <details class="finding" open={isOpen}>
      <summary>
        {source === 'review' && <span class="tag">{severity ?? 'unlabelled'}</span>} <span class="prose">{title}</span>
        <small>{[file && `${file}${line ? `:${line}` : ''}`, note, id].filter(Boolean).join(' · ')}</small>
      </summary>
      <Output text={evidence || 'There is no further evidence.'} />
      {children}
    </details>
  );
}
