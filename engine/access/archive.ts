import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { archiveRefs, tipToArchive } from '../../actors/git/archive.js';
import { ownerOf } from '../../machines/keys.js';
import { syncFolder } from '../../persistence/disk.js';
import type { Plan } from '../../plan/plan.js';
import { placeToArchive, vacateStore } from './given-store.js';
import { own } from './owner.js';
import { type Place, storedPlan } from './place.js';
import { readStored } from './reader.js';
import { onlookerSite } from './site.js';

/** Sets the stored run aside, with its refs and its branch, so that the next one starts anew. The caller holds the lock. */
export async function archive(asked: Place, next: Plan): Promise<void> {
  const place = await placeToArchive(asked);
  const archives = join(dirname(place.folder), '.archive');
  const name = `${place.name}-${new Date().toISOString().replace(/[-:Z]/g, '').replace(/[T.]/g, '-')}`;
  if (!existsSync(place.folder)) return archiveRefs(onlookerSite(place, next), name);

  // Read first, so that state from a newer release is refused untouched.
  readStored(place);
  const plan = storedPlan(place.folder) ?? next;
  // Any refusal comes before a job is stopped or a worktree removed.
  await tipToArchive(onlookerSite(place, plan));
  await own(place, plan, {}, async ({ engine, site }) => {
    const halt = { kind: 'stop', by: 'ashore run --fresh', why: 'the run is being archived' } as const;
    // Its machines stay asleep, so nothing more lands. Removing a worktree first puts its work under a ref.
    const owners = new Set(Object.values(engine.fleet).flatMap((family) => family.unfinished().map(ownerOf)));
    await Promise.all([...owners].map((owner) => engine.world.stopTask(owner, halt)));
    await engine.world.removeWorktrees(new Set());
    await archiveRefs(site, name);
  });
  await vacateStore(place);
  await mkdir(archives, { recursive: true });
  await rename(place.folder, join(archives, name));
  await syncFolder(dirname(place.folder));
}
