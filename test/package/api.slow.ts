import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { root } from './install.js';

test('the API is as its report says; if the change is meant, run npm run generate', async () => {
  const { stdout } = await execa(process.execPath, ['scripts/api-report.js', '--print'], {
    cwd: root,
    stripFinalNewline: false,
  });
  expect(stdout).toBe(readFileSync(`${root}docs/reference/api.md`, 'utf8'));
  expect(stdout).toMatch(/^type Finding = \{\n( {2}.*\n)*? {2}title: string;/m);
  expect(stdout).not.toMatch(/\bz\.\w|Zod(Object|Enum)|…/);
});
