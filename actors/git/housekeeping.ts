import { Git } from './git.js';

// Git packs a repository after a person's commit or fetch, once enough has piled up. In a clone where only ashore works,
// nothing would, and every walk of the history would get slower with each task.

const landingsBetween = 16;
const landings = new WeakMap<Git, number>();

async function collect(git: Git): Promise<void> {
  const isWanted = await git.read(['config', '--type=bool', '--default=true', 'maintenance.auto']);
  if (isWanted.trim() === 'true') await Git.asUser(git.repository.root, ['gc', '--auto', '--quiet']);
}

/** At every few landings, has git do what the user's settings say is due. Nothing waits for it, and it may fail. */
export function keepHouse(git: Git): void {
  const count = landings.get(git) ?? 0;
  landings.set(git, count + 1);
  if (count % landingsBetween === 0) collect(git).catch(() => {});
}
