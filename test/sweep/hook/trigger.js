import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unseen } from './effects.js';

const { SCRATCH } = process.env;

/** The labels and kinds of the points at which this engine is to die. */
const targets = new Set(JSON.parse(readFileSync(join(SCRATCH, 'targets.json'), 'utf8')));

/** The points passed since the last effect. They share one state of the disk, so one kill stands for them all. */
let passed = [];
let isDying = false;

export const note = (name, value) =>
  unseen(() => appendFileSync(join(SCRATCH, `${name}.tally`), `${JSON.stringify(value)}\n`));

export const isTarget = ({ label, kind }) => !isDying && (targets.has(label) || targets.has(kind));

function die(points) {
  note('kills', points);
  process.kill(process.pid, 'SIGKILL');
}

export function pass(points) {
  if (targets.size === 0) note('points', points);
  passed.push(...points);
}

/** Dies if any point since the last effect is a target. */
export function reach(points = []) {
  pass(points);
  if (passed.some(isTarget)) die(passed);
  passed = [];
}

/** Dies at this point, and at no other, as soon as the file `held` exists. It gives up if `ended` comes first. */
export function dieWhenHeld(point, held, ended) {
  isDying = true;
  const timer = setInterval(() => {
    if (existsSync(held)) die([point]);
    if (!existsSync(ended)) return;
    isDying = false;
    clearInterval(timer);
  }, 5).unref();
}

process.on('exit', () => reach());
