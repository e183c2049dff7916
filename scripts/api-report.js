import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Extractor, ExtractorConfig } from '@microsoft/api-extractor';
import { machines } from '../dist/machines/catalogue.js';

const root = fileURLToPath(new URL('..', import.meta.url));

/** The declarations of all four entry points, and of every type that they reach. */
function extract() {
  const scratch = `${root}dist/.api`;
  const entry = `${scratch}/entry.d.ts`;
  mkdirSync(scratch, { recursive: true });
  const inner = ['machines', 'persistence', 'testing'].map(
    (name) => `import * as ${name} from '../${name}/index.js'; export { ${name} as ashore_${name} };`,
  );
  writeFileSync(entry, ["export * from '../index.js';", ...inner].join('\n'));
  const compilerOptions = { module: 'NodeNext', target: 'ES2023', types: ['node'], strict: true, skipLibCheck: true };
  const folders = { reportFolder: scratch, reportTempFolder: `${scratch}/draft` };
  const config = ExtractorConfig.prepare({
    packageJsonFullPath: `${root}package.json`,
    configObject: {
      projectFolder: root,
      mainEntryPointFilePath: entry,
      compiler: { overrideTsconfig: { compilerOptions, files: [entry] } },
      apiReport: { enabled: true, reportFileName: 'all', includeForgottenExports: true, ...folders },
      newlineKind: 'lf',
    },
  });
  try {
    Extractor.invoke(config, { localBuild: true, messageCallback: (message) => (message.handled = true) });
    return /```ts\n(.*)```/s.exec(readFileSync(`${scratch}/all.api.md`, 'utf8'))[1];
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

const sorted = (words) => [...new Set(words)].sort().join(', ');

/** What XState and zod infer runs to thousands of lines. A digest notices a change as well, beside the names in it. */
function folded(declaration) {
  const [, head, name, type] = /^((?:export )?const (\w+)): (StateMachine|z\.Zod\w+)</.exec(declaration) ?? [];
  if (!head) return declaration;
  // Of its sorted words, because the order of an inferred type's members can change when nothing else has.
  const words = declaration.split(/[\s;|,<>{}()[\]]+/).sort();
  const digest = createHash('sha1').update(words.join(' ')).digest('hex').slice(0, 10);
  const machine = machines[name.replace(/Machine$/, '')];
  const names =
    type === 'StateMachine'
      ? {
          states: Object.keys(machine.states),
          events: machine.events.filter((event) => !event.startsWith('xstate.')),
          actors: Object.keys(machine.implementations.actors),
        }
      : { keys: [...declaration.matchAll(/^ {4}(\w+):/gm)].map(([, key]) => key) };
  const lines = Object.entries(names).flatMap(([what, all]) => (all.length > 0 ? `  // ${what}: ${sorted(all)}` : []));
  return [`${head}: ${type}<'${digest}'>;`, ...lines].join('\n');
}

function apiReport() {
  const declarations = extract()
    .replace(/^ *\/\/ (@public|\(undocumented\)|Warning|\(No @package).*\n|^\/\/\n|^import .*\n/gm, '')
    .trim()
    .split(/\n{2,}/)
    .map(folded);
  const block = (isMeant) => `\`\`\`ts\n${declarations.filter(isMeant).join('\n\n')}\n\`\`\`\n`;
  const isExported = (declaration) => /^(export|declare namespace) /.test(declaration);
  return [
    '# API report\n',
    '`npm run generate` writes this page from the built declarations, and `npm run test:package` fails while it is stale.',
    'A type that XState or zod infers is shown as a digest. [Embed the library](../guides/embed-the-library.md) is the guide.\n',
    '## Exported\n',
    '`ashore_machines`, `ashore_persistence` and `ashore_testing` stand for the entry points `ashore/…`.\n',
    block(isExported),
    '## Reached through those\n',
    block((declaration) => !isExported(declaration)),
  ].join('\n');
}

if (process.argv.includes('--print')) process.stdout.write(apiReport());
else writeFileSync(`${root}docs/reference/api.md`, apiReport());
