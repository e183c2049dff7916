import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { encodePlan, isSamePlan, planFile, storedPlan } from '../../engine/locate/stored-plan.js';
import { parsePlan } from '../../plan/parse/index.js';

test('a large plan is stored in less than half of its size, and is the same plan when it is read', () => {
  const tasks = Array.from({ length: 600 }, (_, n) => ({
    id: `t${n}`,
    ...(n % 2 ? { run: `make ${n}` } : { prompt: `Do ${n}`, review: { by: n % 3 ? 'codex' : 'gemini' } }),
    needs: n > 0 ? [`t${n - 1}`] : [],
  }));
  const plan = parsePlan({ data: { agent: 'claude', tasks }, lineOf: () => undefined }, { defaultName: 'large' });
  const [folder, bytes] = [mkdtempSync(join(tmpdir(), 'plan-')), encodePlan(plan, undefined)];
  writeFileSync(join(folder, planFile), bytes);
  const stored = storedPlan(folder);
  rmSync(folder, { recursive: true });
  expect(bytes.length).toBeLessThan(JSON.stringify(plan).length / 2);
  expect(isSamePlan(stored, plan)).toBe(true);
});
