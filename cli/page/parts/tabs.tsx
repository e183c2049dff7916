import { useLayoutEffect, useRef } from 'preact/hooks';
import { useLink } from '../route.js';
import type { Route } from '../store.js';

interface Props {
  label: string;
  tabs: Array<{ name: string; label: string; to: Route }>;
  current: string | undefined;
}

export function Tabs({ label, tabs, current }: Props) {
  const link = useLink();
  const ref = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    ref.current?.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [current]);
  return (
    <nav class="tabs" aria-label={label} ref={ref}>
      {tabs.map(({ name, label, to }) => (
        <a key={name} href={link(to)} data-tab={name} aria-current={name === current ? 'page' : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
}
