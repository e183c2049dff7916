import { mkdirSync, rmSync } from 'node:fs';
import type { Spend } from '../../machines/execution.js';
import type { Halt } from '../../machines/values.js';
import { readOwnJson, replaceJson } from '../files.js';
import { jobFiles } from './folder.js';
import { type Identity, identify, isAlive } from './processes.js';

// Jobs outlive the engine that holds them to the budget. So the engine keeps what is left of the budget divided among
// them, and once it is gone each job's supervisor holds the job to its part.

/** The figures that a job may report, in all. */
export type Ceiling = Partial<Record<'usd' | 'tokens', number>>;

let self: Identity | undefined;

export function setCeiling(folder: string, ceiling: Ceiling | null): void {
  const path = jobFiles(folder).ceiling;
  if (!ceiling) {
    rmSync(path, { force: true });
    return;
  }
  self ??= identify(process.pid);
  mkdirSync(folder, { recursive: true });
  replaceJson(path, { ...ceiling, engine: self });
}

/** Says why the job must stop, if it has reached its ceiling and no engine watches it. */
export function haltAtCeiling(folder: string, reported: Pick<Spend, 'usd' | 'tokens'>): Halt | undefined {
  const ceiling = readOwnJson<Ceiling & { engine: Identity }>(jobFiles(folder).ceiling);
  const isReached = (name: keyof Ceiling) => {
    const figure = reported[name] ?? 0;
    return figure > 0 && figure >= (ceiling?.[name] ?? Number.POSITIVE_INFINITY);
  };
  if (!ceiling || !(isReached('usd') || isReached('tokens')) || isAlive(ceiling.engine)) return undefined;
  return { kind: 'stop', by: 'the budget', why: 'it used up its part of the budget while no engine ran' };
}
