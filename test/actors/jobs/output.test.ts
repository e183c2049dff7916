import { expect, test } from '@jest/globals';
import { watchFor } from '../../../actors/jobs/supervisor/capped-log.js';

test('a text is seen through colour codes, wherever the stream is cut', () => {
  const output = Buffer.from('Tests: 1 \u001b[1;31mfailed\u001b[0m, 2 \u001b[32m통과 ✛\u001b[0m\n');
  for (let cut = 0; cut <= output.length; cut++) {
    const seen = [false, false, false];
    const watch = watchFor(['1 failed, 2', '통과 ✛', '31'], seen);
    watch(output.subarray(0, cut));
    watch(output.subarray(cut));
    expect([cut, ...seen]).toEqual([cut, true, true, false]);
  }
});
