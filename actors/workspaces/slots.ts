import { existsSync, mkdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, ifThere } from '../files.js';
import type { Site } from '../site.js';
import type { Worktree } from './record.js';

// A slot is a link to the worktree that has it. All of a user's runs share the one folder of links, so two plans,
// or two repositories, never give their servers the same ports.

/** Above the usual development ports, and below those that the kernel hands out. */
const ports = { first: 20_000, blocks: 1200 };

const holderOf = (site: Site, slot: number) => ifThere(() => readlinkSync(join(site.slots, String(slot))));

export function claimSlot(site: Site, { path, slot: had }: Worktree): number {
  if (had !== undefined && holderOf(site, had) === path) return had;
  mkdirSync(site.slots, { recursive: true });
  for (let slot = 1; ; slot++) {
    const link = join(site.slots, String(slot));
    const holder = holderOf(site, slot);
    if (holder === path) return slot;
    if (holder !== undefined && existsSync(holder)) continue;
    if (holder !== undefined) rmSync(link, { force: true });
    try {
      symlinkSync(path, link);
      return slot;
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
    }
  }
}

export function releaseSlot(site: Site, { path, slot }: Worktree): void {
  if (slot !== undefined && holderOf(site, slot) === path) rmSync(join(site.slots, String(slot)), { force: true });
}

/** What every job in a worktree is told. */
export const environmentIn = (site: Site, { slot = 0 }: Worktree, base: string) => ({
  ...site.env,
  ASHORE_SLOT: String(slot),
  ASHORE_PORT: String(ports.first + 10 * (slot % ports.blocks)),
  ASHORE_BASE: base,
});
