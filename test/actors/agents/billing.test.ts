import { expect, test } from '@jest/globals';
import { hasBillingKey } from '../../../dist/actors/agents/launch.js';

test('a cloud that is switched off leaves Claude on its subscription', () => {
  const billed = ['1', '0', 'false', ''].map((value) => hasBillingKey({ CLAUDE_CODE_USE_BEDROCK: value }));
  expect(billed).toEqual([true, false, false, false]);
});
