import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { chartOf } from '../dist/cli/charts/chart.js';
import { machines } from '../dist/machines/catalogue.js';

// Builds the inspector's page and the laid-out charts into the package, so that users need no build step.

const out = 'dist/assets';
mkdirSync(out, { recursive: true });

await build({
  entryPoints: {
    page: 'cli/page/main.tsx',
    bridge: 'cli/page/bridge.ts',
    styles: 'cli/page/styles/index.css',
    chart: 'cli/page/styles/chart.css',
    report: 'cli/page/styles/report.css',
  },
  outdir: out,
  bundle: true,
  minify: true,
  format: 'esm',
  logLevel: 'warning',
});

// Layout takes seconds, and most builds change no machine.
const charts = Object.entries(machines).map(([kind, machine]) => [kind, chartOf(machine)]);
const digest = createHash('sha1')
  .update(JSON.stringify(charts))
  .update(readFileSync('scripts/draw-chart.js'))
  .digest('hex');
const stamp = `${out}/charts.digest`;
if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== digest) {
  const { drawChart } = await import('./draw-chart.js');
  for (const [kind, chart] of charts) writeFileSync(`${out}/${kind}.svg`, await drawChart(kind, chart));
  writeFileSync(stamp, digest);
}
