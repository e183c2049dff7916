import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { getStateNodes } from 'xstate/graph';
import { machines } from '../dist/machines/catalogue.js';
import { machineKinds } from '../dist/machines/keys.js';

/** The source of machines/tag-table.ts. */
export function tagTable() {
  const table = {};
  for (const [kind, machine] of Object.entries(machines)) {
    for (const { tags, path } of getStateNodes(machine.root))
      for (const tag of tags) table[tag] = { ...table[tag], [kind]: [...(table[tag]?.[kind] ?? []), path.join('.')] };
  }
  const rows = Object.keys(table)
    .sort()
    .map((tag) => `  ${tag}: ${JSON.stringify(table[tag])},\n`);
  const paths = machineKinds.map((kind) => {
    const leaves = getStateNodes(machines[kind].root).filter(({ states }) => Object.keys(states).length === 0);
    return `  ${kind}: ${leaves.map(({ path }) => `'${path.join('.')}'`).join(' | ')};\n`;
  });
  return `// \`npm run generate\` writes this file from the charts: the states that have each tag.\nexport const tagTable = {\n${rows.join('')}};\n\n/** The states that each stored machine can be in. */\nexport interface Paths {\n${paths.join('')}}\n`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync('machines/tag-table.ts', tagTable());
