import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { mermaidOf } from '../dist/cli/charts/mermaid.js';
import { reportSchema } from '../dist/engine/read/report-schema.js';
import { machines } from '../dist/machines/catalogue.js';
import { tagTable } from './tag-table.js';

const charts = Object.entries(machines).map(
  ([kind, machine]) => `## ${kind}\n\n\`\`\`mermaid\n${mermaidOf(machine)}\`\`\`\n`,
);

/** Each generated file, with the text that it should have. A test fails if one is stale. */
export const generatedDocs = {
  'machines/tag-table.ts': tagTable(),
  'docs/internals/charts.md': [
    '# State charts\n',
    '`npm run generate` writes this page from the machines. `ashore chart <machine> --format svg` draws one.\n',
    ...charts,
  ].join('\n'),
  'docs/report.schema.json': `${JSON.stringify(z.toJSONSchema(reportSchema, { io: 'input' }), null, 2)}\n`,
};

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [path, text] of Object.entries(generatedDocs)) writeFileSync(path, text);
}
