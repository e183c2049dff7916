import type { ComponentChildren, JSX } from 'preact';
import type { Fetched } from '../fetched.js';
import { usePage } from '../store.js';

export const Empty = ({ children }: { children: ComponentChildren }) => <p class="empty">{children}</p>;

/** Stands in for what has not come yet, or was refused. */
export function Awaited({ error }: Fetched<unknown>) {
  const isLost = usePage(({ outage }) => outage !== undefined);
  return <Empty>{isLost ? 'This is shown once the inspector answers again.' : (error ?? 'Loading…')}</Empty>;
}

/** A part that scrolls, which the keyboard must be able to reach. */
export const Scroller = ({ label, ...props }: { label: string } & JSX.IntrinsicElements['section']) => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari lets no key scroll an element that cannot have the focus.
  <section tabIndex={0} aria-label={label} {...props} class={`scroll ${props.class ?? ''}`} />
);
