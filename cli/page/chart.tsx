import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { MachineKind } from '../../machines/keys.js';
import { urlOf } from './api.js';

const isWithin = (path: string | undefined, state: string) =>
  path === state || (path?.startsWith(`${state}.`) ?? false);

interface Edge {
  element: SVGElement;
  from: string;
  to: string;
}

/** The lines from one state to the next, and the choices that the transition passed through on its way. */
function roadBetween(svg: Element, from: string, to: string): Edge[] {
  const edges = [...svg.querySelectorAll<SVGElement>('.edge')].map((element) => ({
    element,
    from: element.dataset.from ?? '',
    to: element.dataset.to ?? '',
  }));
  const isPassedThrough = (path: string) =>
    svg.querySelector(`.choice[data-path="${path}"], .group[data-path="${path}"]`) !== null;
  const starts = edges
    .filter((edge) => edge.from === '' || isWithin(from, edge.from))
    .sort((a, b) => b.from.length - a.from.length);
  const roads = starts.map((edge) => [edge]);
  for (const road of roads) {
    const end = road.at(-1)?.to ?? '';
    if (isWithin(to, end)) return road;
    if (road.length < 5 && isPassedThrough(end))
      roads.push(...edges.filter((edge) => edge.from === end).map((edge) => [...road, edge]));
  }
  return [];
}

function light(svg: Element, paths: string[]): void {
  for (const state of svg.querySelectorAll<SVGElement>('.state')) {
    const path = state.dataset.path ?? '';
    state.classList.toggle('active', isWithin(paths.at(-1), path));
    state.classList.toggle(
      'visited',
      paths.some((each) => isWithin(each, path)),
    );
  }
  for (const edge of svg.querySelectorAll('.edge')) edge.classList.remove('taken', 'last');
  for (const [index, path] of paths.slice(1).entries()) {
    const before = paths[index] ?? '';
    for (const { element } of before === path ? [] : roadBetween(svg, before, path))
      element.classList.add('taken', index === paths.length - 2 ? 'last' : 'taken');
  }
}

/** The chart that the build drew from the machine. `paths` are the states so far, and the last of them is lit. */
export function Chart({ kind, paths }: { kind: MachineKind; paths: string[] }) {
  const ref = useRef<HTMLDivElement>(null);
  const [svg, setSvg] = useState<Element>();
  const [isWhole, setWhole] = useState(false);

  useEffect(() => {
    const loading = new AbortController();
    fetch(urlOf(`/${kind}.svg`), { signal: loading.signal })
      .then(async (response) =>
        setSvg(new DOMParser().parseFromString(await response.text(), 'image/svg+xml').documentElement),
      )
      .catch(() => {});
    return () => loading.abort();
  }, [kind]);

  useLayoutEffect(() => {
    const pane = ref.current;
    if (!svg || !pane) return;
    const isNew = pane.firstChild !== svg;
    if (isNew) pane.replaceChildren(svg);
    light(svg, paths);
    const active = [...svg.querySelectorAll('.state.active')].at(-1)?.getBoundingClientRect();
    if (!active) return;
    const frame = pane.getBoundingClientRect();
    const offset = {
      left: active.x + active.width / 2 - frame.x - frame.width / 2,
      top: active.y + active.height / 2 - frame.y - frame.height / 2,
    };
    pane.scrollBy({ ...offset, behavior: isNew ? 'instant' : 'auto' });
  }, [svg, paths.join(), isWhole]);

  return (
    <div class="stage">
      <div class={`scroll dotted canvas${isWhole ? ' whole' : ''}`} ref={ref} />
      <button type="button" aria-pressed={isWhole} onClick={() => setWhole(!isWhole)}>
        {isWhole ? 'Follow' : 'Show all'}
      </button>
    </div>
  );
}
