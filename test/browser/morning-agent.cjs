const { mkdirSync, readFileSync, writeFileSync } = require('node:fs');
const { dirname } = require('node:path');

// An agent whose prompt is a list of turns, in JSON. With `review`, it fails a discount that has no lower limit.

const packet = JSON.parse(readFileSync(process.env.ASHORE_PACKET, 'utf8'));
const report = (result) => writeFileSync(process.env.ASHORE_RESULT, JSON.stringify(result));

if (process.argv[2] === 'review') {
  const isSafe = readFileSync('src/discount.js', 'utf8').includes('Math.max');
  const finding = {
    severity: 'P1',
    title: 'A discount over 100% gives a negative price',
    file: 'src/discount.js',
    line: 1,
  };
  report({ verdict: isSafe ? 'pass' : 'fail', findings: isSafe ? [] : [finding], usage: { usd: 0.11, tokens: 4000 } });
} else {
  const turns = JSON.parse(packet.task.prompt);
  const turn = Math.min(turns.length - 1, packet.attempt - 1 + packet.answers.length);
  const { write = {}, usd = 0.34, ...result } = turns[turn];
  for (const [path, text] of Object.entries(write)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    console.log(`Edited ${path}`);
  }
  report({ ...result, usage: { usd, tokens: 12_000 } });
}
