import { build } from 'esbuild';
import { writeLicences } from './licences.js';

// Builds the inspector's page into the package, so that users need no build step.

const out = 'dist/assets';

const { metafile } = await build({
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
  metafile: true,
  logLevel: 'warning',
});
writeLicences(out, Object.keys(metafile.inputs));
