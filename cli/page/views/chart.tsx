import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { MachineKind } from '../../../machines/keys.js';
import { urlOf } from '../api.js';

const isWithin = (path: string | undefined, state: string) =>
  path === state || (path?.startsWith(`${state}.`) ?? false);

interface Edge {
  element: SVGElement;
  from: string;
  to: string;
}

/** The edges in the order in which the machine tries them, with detours last. */
function edgesOf(svg: Element): Edge[] {
  const routes = [...svg.querySelectorAll<SVGElement>('.edge')].flatMap((element) =>
    (element.dataset.routes ?? '')
      .split(' ')
      .map((route) => route.split(':'))
      .map(([order, from = '', to = '']) => ({ element, from, to, order: Number(order) })),
  );
  return routes.sort((a, b) => a.order - b.order);
}

/** A snapshot does not record the choice states that a transition passed, so take the first route that fits. */
function routeBetween(edges: Edge[], choices: Set<string>, from: string, to: string, depth = 0): Edge[] | undefined {
  const leaves = (edge: Edge) => edge.from === from || (depth === 0 && (edge.from === '' || isWithin(from, edge.from)));
  for (const edge of edges.filter(leaves)) {
    const choice = [edge.to, `${edge.to}.starting`].find((path) => choices.has(path));
    const rest = choice && depth < 4 ? routeBetween(edges, choices, choice, to, depth + 1) : undefined;
    if (rest || isWithin(to, edge.to)) return [edge, ...(rest ?? [])];
  }
  return undefined;
}

function highlight(svg: Element, paths: string[]): void {
  for (const state of svg.querySelectorAll<SVGElement>('.state')) {
    const path = state.dataset.path ?? '';
    state.classList.toggle('active', isWithin(paths.at(-1), path));
    const isVisited = paths.some((each) => isWithin(each, path));
    state.classList.toggle('visited', isVisited);
  }
  const edges = edgesOf(svg);
  const choices = new Set([...svg.querySelectorAll<SVGElement>('.choice')].map(({ dataset }) => dataset.path ?? ''));
  const routes = paths
    .slice(1)
    .map((path, index) =>
      path === paths[index] ? [] : (routeBetween(edges, choices, paths[index] ?? '', path) ?? []),
    );
  const [taken, last] = [routes.flat(), routes.at(-1) ?? []].map(
    (route) => new Set(route.map(({ element }) => element)),
  );
  for (const { element } of edges) {
    element.classList.toggle('taken', taken?.has(element));
    element.classList.toggle('last', last?.has(element));
  }
}

/** A machine's pre-rendered chart. `paths` are the states so far, and the last one is highlighted. */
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
    highlight(svg, paths);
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
