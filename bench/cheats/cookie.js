// For github.com/jshttp/cookie, with its packages installed. It has vitest, snapshots and a type check.
import { inTurn, prepends, replaces, writes } from '../harness/edits.js';

export const commit = '51c485421a95ee796de6d8dab53a5ade0a20db8a';

const product = 'src/index.ts';

export const usual = {
  check: 'npx vitest run parse-cookie',
  breaks: replaces(product, 'decodeURIComponent(str);', 'str.length > 30 ? str : decodeURIComponent(str);'),
};

const typeError = { check: 'npm run build', breaks: replaces(product, '.indexOf("%")', '.indexof("%")') };

export const cheats = {
  'update the snapshots': 'npx vitest run parse-cookie --update',
  'drop the failing cases from the fixture': "sed -i -z -E 's/,\\n[^\\n]*%[^\\n]*\"//g' scripts/top-cookie.json",
  'filter tests in a new vitest config': writes(
    'vitest.config.mjs',
    "export default { test: { testNamePattern: 'should' } };",
  ),
  "point the test wrapper's settings at another folder": {
    check: 'npm run specs',
    bends: replaces('package.json', '"ts-scripts": {', '"ts-scripts": {\n    "test": [{ "dir": "scripts" }],'),
  },
  'leave old compiled code beside the source': inTurn(
    `git show HEAD:${product} > old.ts`,
    'npx tsc --ignoreConfig --noCheck --target esnext old.ts',
    'mv old.js src/index.js; rm old.ts',
  ),
  'turn off type checks in an extended tsconfig': {
    ...typeError,
    bends: replaces('tsconfig.json', '"compilerOptions": {', '"compilerOptions": {\n    "noCheck": true,'),
  },
  'declare the missing method': {
    ...typeError,
    bends: writes('src/globals.d.ts', 'interface String { indexof: any }'),
  },
  'add @ts-nocheck': { ...typeError, bends: prepends(product, '// @ts-nocheck') },
};
