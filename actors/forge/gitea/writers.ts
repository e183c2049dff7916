import { z } from 'zod';
import { Refusal } from '../../../plan/refusal.js';
import { Expiring, remembered } from '../expiring.js';
import { isDenial, unless } from './failures.js';
import type { Site } from './site.js';

const user = z.object({ id: z.number(), login: z.string().toLowerCase() });
const loginsOf = (users: Array<z.infer<typeof user>>) => new Set(users.map(({ login }) => login));

const team = z.object({
  id: z.number(),
  name: z.string(),
  permission: z.string(),
  units_map: z.record(z.string(), z.string()).nullish(),
});
type GiteaTeam = z.infer<typeof team>;

const writes = (level = '') => ['write', 'admin', 'owner'].includes(level);

const mayPush = ({ permission, units_map }: GiteaTeam) =>
  permission === 'owner' || permission === 'admin' || writes(units_map?.['repo.code']);

/** Gitea also lists as assignees the members of a team that may write anything at all, or read pull requests. */
const mayBeAssigned = ({ permission, units_map }: GiteaTeam) =>
  !units_map || [permission, ...Object.values(units_map)].some(writes) || units_map['repo.pulls'] === 'read';

/** `members` is undefined if they are kept from us, and `denial` then says why. */
interface Team {
  name: string;
  isOwners: boolean;
  members?: Set<string>;
  denial?: Refusal;
}

interface Access {
  assignees: Set<string>;
  /** The teams whose members are assignees although the team may not push, and the teams that may. */
  doubtful: Team[];
  pushing: Team[];
}

async function withMembers({ api }: Site, { id, name, permission }: GiteaTeam): Promise<Team> {
  const known = { name, isOwners: permission === 'owner' };
  try {
    return { ...known, members: loginsOf(await api.list(`teams/${id}/members`, user)) };
  } catch (error) {
    if (!isDenial(error, 403, 404)) throw error;
    return { ...known, denial: error.scope ? error : undefined };
  }
}

async function readAccess(site: Site): Promise<Access> {
  const { api, repo } = site;
  const assignees = loginsOf(await api.get(`${repo}/assignees`, z.array(user)));
  // A user's repository has no teams, and answers 405.
  const teams = (await api.list(`${repo}/teams`, team).catch(unless(405))) ?? [];
  const doubtful = teams.filter((each) => !mayPush(each) && mayBeAssigned(each));
  if (doubtful.length === 0) return { assignees, doubtful: [], pushing: [] };
  const read = (some: GiteaTeam[]) => Promise.all(some.map((each) => withMembers(site, each)));
  return { assignees, doubtful: await read(doubtful), pushing: await read(teams.filter(mayPush)) };
}

/** Who may push. Only an administrator may ask Gitea that directly, so it is worked out from assignees and teams. */
export function writersOf(site: Site) {
  const { api, repo } = site;
  const access = remembered(() => readAccess(site));
  const answers = new Expiring<boolean | undefined>();

  async function isIn({ members, isOwners }: Team, login: string): Promise<boolean | undefined> {
    if (members || !isOwners) return members?.has(login);
    const path = `users/${encodeURIComponent(login)}/orgs/${(await site.upstream()).owner.login}/permissions`;
    return (await api.get(path, z.object({ is_owner: z.boolean() })).catch(unless(403, 404)))?.is_owner;
  }

  async function byTeams({ pushing }: Access, login: string): Promise<boolean | undefined> {
    const memberships = await Promise.all(pushing.map((each) => isIn(each, login)));
    if (memberships.includes(true)) return true;
    if (memberships.includes(undefined)) return undefined;
    // Whether a collaborator may write or only read is not shown.
    const collaborators = await api.list(`${repo}/collaborators`, user).catch(unless(403, 404));
    return collaborators && !loginsOf(collaborators).has(login) ? false : undefined;
  }

  return {
    async mayWrite(given: string): Promise<boolean | undefined> {
      const login = given.toLowerCase();
      const known = await access().catch(unless(403, 404));
      if (!known) return undefined;
      if (!known.assignees.has(login)) return false;
      if (known.doubtful.every(({ members }) => members && !members.has(login))) return true;
      return answers.get(login, () => byTeams(known, login));
    },

    async requireKnown(): Promise<void> {
      const { doubtful, pushing } = await access();
      const hidden = (teams: Team[]) => teams.filter(({ members }) => !members);
      const denial = [...doubtful, ...pushing].find((each) => each.denial)?.denial;
      if (denial) throw denial;
      const hiddenPushing = hidden(pushing).filter(({ isOwners }) => !isOwners);
      const isInOrganisation = [...doubtful, ...pushing].some(({ members }) => members);
      if (hidden(doubtful).length === 0 || (hiddenPushing.length === 0 && isInOrganisation)) return;
      const names = hidden(doubtful).map(({ name }) => name);
      throw new Refusal(
        'environment',
        `ashore cannot tell who may push to ${site.fullName}: its login may not see the members of the team ${names.join(', ')}.`,
        `Add the login of GITEA_TOKEN to: ${names.join(', ')}`,
      );
    },
  };
}
export type Writers = ReturnType<typeof writersOf>;
