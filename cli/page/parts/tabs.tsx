import { useLink } from '../route.js';
import type { Route } from '../store.js';

interface Props {
  label: string;
  tabs: Array<{ name: string; label: string; to: Route }>;
  current: string | undefined;
}

export function Tabs({ label, tabs, current }: Props) {
  const link = useLink();
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(({ name, label, to }) => (
        <a key={name} href={link(to)} aria-current={name === current ? 'page' : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
}
