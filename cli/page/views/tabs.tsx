import type { ComponentChildren } from 'preact';
import { linkTo } from '../hooks.js';

export function Tabs(props: {
  name: 'view' | 'tab';
  current: string;
  options: string[];
  children?: ComponentChildren;
}) {
  return (
    <nav class="tabs" aria-label={props.name === 'view' ? 'Views of the plan' : 'Views of the task'}>
      {props.options.map((option) => (
        <a
          key={option}
          href={linkTo({ [props.name]: option })}
          aria-current={option === props.current ? 'page' : undefined}
        >
          {option[0]?.toUpperCase() + option.slice(1)}
        </a>
      ))}
      {props.children}
    </nav>
  );
}
