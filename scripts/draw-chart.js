import ELK from 'elkjs';

// Lays a chart out and draws it. The machines are fixed at build time, so ELK is not needed at run time.

const options = {
  'elk.algorithm': 'layered',
  'elk.direction': 'DOWN',
  'elk.hierarchyHandling': 'INCLUDE_CHILDREN',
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

const anywhere = { path: '', name: 'any state', kind: 'choice', states: [] };
const idOf = (path) => `:${path}`;
const holds = (group, path) => path.startsWith(`${group}.`);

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
  const { from, to, label, isDetour } = edge;
  return [
    `<g class="edge${isDetour ? ' detour' : ''}" data-from="${from}" data-to="${to}"><title>${from || 'any state'} → ${to}${label && ` (${label})`}</title>`,
    ...sections.map(
      ({ startPoint, bendPoints = [], endPoint }) =>
        `<path marker-end="url(#arrow)" d="${pathThrough([startPoint, ...bendPoints, endPoint])}"/>`,
    ),
    ...labels.map(({ text, x, y }) => `<text x="${round(x)}" y="${round(y + 9)}">${text}</text>`),
    '</g>',
  ].join('');
}

/**
 * Detours that leave a group for the same place are drawn as one line from the group. Drawn each on its own, they
 * would triple the task chart's width.
 */
function bundled(edges) {
  const lines = new Map();
  for (const edge of edges) {
    const group = edge.from.split('.')[0];
    const from = edge.isDetour && !holds(group, edge.to) && edge.to !== group ? group : edge.from;
    const known = lines.get(`${from} ${edge.to}`);
    const label = [...new Set([known?.label, edge.label].flatMap((each) => each?.split(', ') ?? []))]
      .filter(Boolean)
      .join(', ');
    lines.set(`${from} ${edge.to}`, { ...edge, from, label, isDetour: edge.isDetour && (known?.isDetour ?? true) });
  }
  return [...lines.values()];
}

export async function drawChart(kind, { states, edges }) {
  const graph = await new ELK().layout({
    id: 'root',
    layoutOptions: options,
    children: [...states, ...(edges.some(({ from }) => from === '') ? [anywhere] : [])].map(nodeOf),
    edges: bundled(edges).map((edge, index) => {
      const text = edge.isDetour && edge.from !== '' ? '' : edge.label.split(', ').slice(0, 2).join(', ');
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
