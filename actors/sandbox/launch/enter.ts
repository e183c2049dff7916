import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn, orUndefined } from '../../files.js';
import { identify } from '../../jobs/processes.js';
import type { Sandbox } from '../rules.js';
import { bubblewrapArguments } from './bubblewrap.js';
import { seatbeltProfile } from './seatbelt.js';

const remove = (folder: string) => orUndefined(() => rmSync(folder, { recursive: true, force: true }));

let hasSwept = false;

/** Removes the copies that a killed supervisor left, since they may hold a login. */
function sweep(parent: string): void {
  if (hasSwept) return;
  hasSwept = true;
  for (const name of namesIn(parent)) if (!identify(Number.parseInt(name, 10))) remove(join(parent, name));
}

export interface Entered {
  /** Goes before the job's command. */
  argv: string[];
  /** Call this now and then while the job runs. */
  sync(): void;
  leave(): void;
}

export function enter(sandbox: Sandbox, cwd: string, mark: string): Entered {
  const { launcher, rules } = sandbox;
  if (launcher.kind === 'seatbelt')
    return { argv: [...launcher.argv, '-p', seatbeltProfile(rules)], sync() {}, leave() {} };
  sweep(sandbox.scratch);
  const scratch = join(sandbox.scratch, `${process.pid}-${mark}`);
  const { args, sync } = bubblewrapArguments({ ...sandbox, scratch });
  return {
    argv: [...launcher.argv, ...args, '--chdir', cwd, '--'],
    // The job may be changing the very file. The next call tries again.
    sync: () => void orUndefined(sync),
    leave() {
      try {
        sync();
      } finally {
        remove(scratch);
      }
    },
  };
}
