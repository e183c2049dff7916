import { is } from '../../machines/tags.js';
import type { Refusal } from '../../plan/refusal.js';
import type { Parts } from '../engine.js';
import type { Status } from '../read/types.js';
import { refusalOf } from './preflight.js';
import { refusalOfSource } from './unattended.js';

/** Why an engine that has ended could not do its work, if it could not. */
export function refusalAtEnd(
  { lifecycle, agentLimits, source }: Parts<'lifecycle' | 'agentLimits' | 'source'>,
  { path, reason }: Status,
): Refusal | undefined {
  if (reason && path !== null && is({ kind: 'run', path }, 'refused')) return refusalOf(reason, 'environment');
  return agentLimits.badLogin ?? (lifecycle.halt ? undefined : refusalOfSource(source.failure));
}
