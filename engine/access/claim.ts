import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { replaceJson } from '../../actors/files.js';
import { Refusal } from '../../plan/refusal.js';
import type { Claim, Of } from '../commands.js';
import { hasBranch, requireClaimable } from '../core/by-hand.js';
import type { Engine } from '../core/engine.js';
import { sendToEngine } from './channel.js';
import { whoAmI } from './deliver.js';
import { type Home, homeFile } from './home.js';
import { decideChecked } from './owner.js';
import type { Place } from './place.js';

type Drive = (go: (engine: Engine) => Promise<unknown>) => Promise<unknown>;

/** With no live engine, one is opened for this alone. It checks the base of a new run and runs `setup`, and no task. */
async function claimAlone(command: Of<'claim'>, drive: Drive): Promise<Claim | undefined> {
  let claimed: Claim | undefined;
  await drive(async (engine) => {
    requireClaimable(engine, command.task);
    if (await engine.serveOnly(!hasBranch(engine))) claimed = (await decideChecked(engine, command, false)).claim;
  });
  return claimed;
}

export async function claim(place: Place, task: string, by: string | undefined, drive: Drive): Promise<Claim> {
  const command = { type: 'claim', task, by: by ?? whoAmI() } as const;
  for (const deadline = Date.now() + 60_000; ; await sleep(50)) {
    try {
      const claimed = (await sendToEngine(place.locks, command))?.claim ?? (await claimAlone(command, drive));
      if (!claimed)
        throw new Refusal('state', `It was stopped before ${task} had a worktree.`, `Go on: ashore claim ${task}`);
      const home: Home = { repo: place.repository.root, plan: place.origin.source ?? undefined };
      replaceJson(join(dirname(claimed.packet), homeFile), home);
      return claimed;
    } catch (error) {
      // An engine that is starting or ending holds the lock, and takes no commands.
      if (!(error instanceof Refusal && error.kind === 'busy') || Date.now() > deadline) throw error;
    }
  }
}
