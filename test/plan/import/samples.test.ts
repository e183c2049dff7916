import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { importPlan } from '../../../dist/engine/setup/import.js';

// Task lists from other projects are not ours to ship, so these tests run only where a copy lies beside the checkout.
const folder = fileURLToPath(new URL('../../../../shared/samples', import.meta.url));
const index = join(folder, 'expected.json');

if (existsSync(index)) {
  test.each(JSON.parse(readFileSync(index, 'utf8')))('$path imports with its open items', async (sample) => {
    const { format, plan, finished } = await importPlan({ repo: folder, path: sample.path });
    const { items, done } = sample.groups ?? sample;
    expect([format, finished]).toEqual([sample.format, done]);
    // An open child of a ticked Kiro task is a task of its own.
    expect(plan.tasks.filter(({ id }) => format !== 'kiro' || !id.includes('.'))).toHaveLength(items - done);
    const words = plan.tasks.map(({ title, prompt }) => `${title}\n${prompt}`).join('\n');
    for (const title of [...sample.titles, ...(sample.groups?.titles ?? [])]) expect(words).toContain(title);
  });
} else test.skip('task lists from other projects import with their open items (none are here)', () => {});
