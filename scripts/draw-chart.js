import ELK from 'elkjs';

// Lays a chart out and draws it. The machines are fixed at build time, so ELK is not needed at run time.

const options = {
  'elk.algorithm': 'layered',
  'elk.direction': 'DOWN',
  'elk.aspectRatio': '1',
  'elk.spacing.componentComponent': '10',
  // On every group, not only the root: otherwise the retry edges turn the chart upside down.
  'elk.layered.cycleBreaking.strategy': 'DEPTH_FIRST',
  'elk.layered.nodePlacement.strategy': 'NETWORK_SIMPLEX',
  'elk.layered.spacing.nodeNodeBetweenLayers': '12',
  'elk.layered.spacing.edgeNodeBetweenLayers': '10',
  'elk.layered.spacing.edgeEdgeBetweenLayers': '6',
  'elk.spacing.nodeNode': '18',
  'elk.spacing.edgeEdge': '8',
  'elk.spacing.edgeNode': '12',
  'elk.spacing.edgeLabel': '3',
  'elk.json.shapeCoords': 'ROOT',
  'elk.json.edgeCoords': 'ROOT',
};

const sideBySide = {
  ...options,
  'elk.direction': 'RIGHT',
  'elk.layered.nodePlacement.strategy': 'SIMPLE',
};

const anywhere = { path: '', name: 'any state', kind: 'choice', states: [] };
const idOf = (path) => `:${path}`;

function nodeOf(state) {
  const { name, kind, effect = '', states } = state;
  const base = { id: idOf(state.path), state };
  if (kind === 'group') {
    return {
      ...base,
      children: states.map(nodeOf),
      layoutOptions: { ...options, 'elk.padding': '[top=34,left=14,bottom=14,right=14]' },
    };
  }
  if (kind === 'choice') return { ...base, width: name.length * 6.2 + 20, height: 20 };
  return { ...base, width: Math.max(name.length * 7.8, effect.length * 5.8) + 28, height: effect ? 40 : 30 };
}

const round = (number) => Math.round(number * 10) / 10;

function drawState({ state, x, y, width, height, children = [] }) {
  const { path, name, kind, effect, isInitial } = state;
  const middle = round(x + width / 2);
  const radius = kind === 'choice' ? 10 : 8;
  const title =
    kind === 'group'
      ? `<text class="name" x="${round(x + 14)}" y="${round(y + 21)}">${name}</text>`
      : `<text class="name" x="${middle}" y="${round(y + (kind === 'choice' ? 14 : effect ? 18 : 20))}">${name}</text>`;
  return [
    `<g class="state ${kind}" data-path="${path}">`,
    `<rect x="${round(x)}" y="${round(y)}" width="${round(width)}" height="${round(height)}" rx="${radius}"/>`,
    isInitial ? `<circle class="initial" cx="${round(x)}" cy="${round(y + Math.min(15, height / 2))}" r="3.5"/>` : '',
    title,
    effect && kind !== 'group' ? `<text class="effect" x="${middle}" y="${round(y + 32)}">${effect}</text>` : '',
    '</g>',
    ...children.map(drawState),
  ].join('');
}

/** A line through the points with its corners rounded. */
function pathThrough(points) {
  const towards = (from, to) => {
    const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
    const step = Math.min(6, length / 2) / length;
    return `${round(from.x + (to.x - from.x) * step)} ${round(from.y + (to.y - from.y) * step)}`;
  };
  const at = ({ x, y }) => `${round(x)} ${round(y)}`;
  const corners = points
    .slice(1, -1)
    .map((point, index) => `L${towards(point, points[index])}Q${at(point)} ${towards(point, points[index + 2])}`);
  return `M${at(points[0])}${corners.join('')}L${at(points.at(-1))}`;
}

function drawEdge({ edge, sections = [], labels = [] }) {
  const { routes, title, isDetour } = edge;
  return [
    `<g class="edge${isDetour ? ' detour' : ''}" data-routes="${routes}"><title>${title}</title>`,
    ...sections.map(
      ({ startPoint, bendPoints = [], endPoint }) =>
        `<path marker-end="url(#arrow)" d="${pathThrough([startPoint, ...bendPoints, endPoint])}"/>`,
    ),
    ...labels.map(({ text, x, y }) => `<text x="${round(x)}" y="${round(y + 9)}">${text}</text>`),
    '</g>',
  ].join('');
}

/**
 * A transition into or out of a group is drawn at the group's edge, as one line with all that go the same way. Drawn
 * from state to state, they make the task chart four times the size. A line's title lists what it stands for.
 */
function bundled(edges) {
  const bundles = new Map();
  for (const edge of edges) {
    const [source, target] = [edge.from.split('.'), edge.to.split('.')];
    const depth = source.findIndex((key, index) => key !== target[index]);
    // From a group to a state inside it, or back.
    if (depth < 0 || depth >= target.length) continue;
    const ends = [source, target].map((keys) => keys.slice(0, depth + 1).join('.')).join(' ');
    bundles.set(ends, [...(bundles.get(ends) ?? []), edge]);
  }
  return [...bundles].map(([ends, members]) => {
    const [from, to] = ends.split(' ');
    const main = members.filter(({ isDetour }) => !isDetour);
    const captions = new Set((main.length > 0 ? main : members).map(({ label }) => label.split(', ')[0]));
    const title = members
      .map((edge) => `${edge.from || 'any state'} → ${edge.to}${edge.label && ` (${edge.label})`}`)
      .join('\n');
    const routes = members
      .map((edge) => [edges.indexOf(edge) + (edge.isDetour ? edges.length : 0), edge.from, edge.to].join(':'))
      .join(' ');
    return {
      from,
      to,
      title,
      routes,
      isDetour: main.length === 0,
      caption: captions.size === 1 && !captions.has('done') ? [...captions][0] : '',
    };
  });
}

export async function drawChart(kind, { states, edges }) {
  const graph = await new ELK().layout({
    id: 'root',
    // Groups stand side by side, and read downwards inside.
    layoutOptions: states.filter(({ kind }) => kind === 'group').length > 1 ? sideBySide : options,
    children: [...states, ...(edges.some(({ from }) => from === '') ? [anywhere] : [])].map(nodeOf),
    edges: bundled(edges).map((edge, index) => {
      const text = edge.isDetour && edge.from !== '' ? '' : edge.caption;
      const labels = text ? [{ text, width: text.length * 5.3, height: 11 }] : [];
      return { id: `edge-${index}`, edge, sources: [idOf(edge.from)], targets: [idOf(edge.to)], labels };
    }),
  });
  const [width, height] = [Math.ceil(graph.width), Math.ceil(graph.height)];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" class="chart" role="img" aria-label="The ${kind} machine" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">`,
    '<defs><marker id="arrow" viewBox="0 0 8 8" refX="7.5" refY="4" markerWidth="7" markerHeight="7" markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0.5L8 4L0 7.5z"/></marker></defs>',
    ...graph.children.map(drawState),
    ...graph.edges.map(drawEdge),
    '</svg>\n',
  ].join('\n');
}
