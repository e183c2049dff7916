import assert from 'node:assert/strict';
import { fdatasyncSync, fstatSync, openSync, writeSync } from 'node:fs';
import { stepsEach } from './steps.js';

// The floor: a record of 256 bytes for each step, and one sync for the steps that are under way at once.

const { machines, atOnce } = JSON.parse(process.argv[2]);
const [records, size] = [machines * stepsEach, 256];
const batch = Buffer.alloc(size * atOnce, 'x');
const file = openSync('records', 'a');

const [cpuBefore, started] = [process.cpuUsage(), performance.now()];
for (let left = records; left > 0; left -= atOnce) {
  writeSync(file, batch, 0, size * Math.min(left, atOnce));
  fdatasyncSync(file);
}
const [ms, { user, system }] = [performance.now() - started, process.cpuUsage(cpuBefore)];
assert.equal(fstatSync(file).size, records * size);
console.log(JSON.stringify({ ms, cpu: (user + system) / 1000 }));
