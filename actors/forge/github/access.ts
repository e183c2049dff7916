import { z } from 'zod';
import { Refusal } from '../../../plan/refusal.js';
import { Expiring } from '../expiring.js';
import type { Forge } from '../forge.js';
import { forkOf, nameOf } from './address.js';
import type { Api, Repository } from './api.js';
import { hasStatus, Rejection } from './failure.js';

const viewer = z.object({ viewer: z.object({ login: z.string() }) });

const issuesQuery = `query IssuesAccess($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) { issues(first: 1) { nodes { number } } }
}`;

const logInAgain = 'Log in as someone who may: gh auth login';

const refusal = (message: string, remedy = logInAgain) => new Refusal('environment', message, remedy);

/** GitHub does not say what an App's token may do, so that is given the benefit of the doubt. */
const cannotPush = ({ viewerPermission }: Repository) => viewerPermission === 'READ' || viewerPermission === 'TRIAGE';

/** Undefined if GitHub will not say. It reports `maintain` as `write`, `triage` as `read`, and a custom role as its base. */
async function askIfWriter(api: Api, login: string): Promise<boolean | undefined> {
  try {
    const path = `collaborators/${encodeURIComponent(login)}/permission`;
    const { permission } = await api.get(path, z.object({ permission: z.string() }));
    return ['admin', 'maintain', 'write'].includes(permission);
  } catch (error) {
    if (hasStatus(error, 404)) return false;
    if (hasStatus(error, 403)) return undefined;
    throw error;
  }
}

async function requireIssues(api: Api, repository: Repository, label: string): Promise<void> {
  const repo = nameOf(api.address);
  if (!repository.hasIssuesEnabled)
    throw refusal(`Issues are turned off in ${repo}.`, `Turn them on: gh repo edit ${repo} --enable-issues`);
  await api.query(issuesQuery, {}, z.object({})).catch((error: unknown) => {
    if (!(error instanceof Rejection)) throw error;
    const remedy = 'Give its token the permission to read and write issues.';
    throw refusal(`gh's login may not read the issues of ${repo}: ${error.failure.said}`, remedy);
  });
  await api.get(`labels/${encodeURIComponent(label)}`, z.object({})).catch((error: unknown) => {
    if (!hasStatus(error, 404)) throw error;
    const quoted = /^\w[\w-]*$/.test(label) ? label : `-- '${label.replaceAll("'", "'\\''")}'`;
    throw refusal(`${repo} has no label "${label}".`, `Create it: gh label create --repo ${repo} ${quoted}`);
  });
  if (repository.viewerPermission === 'READ')
    throw refusal(`gh's login may not close issues in ${repo}: that takes triage or write access.`);
}

/** Who ashore is on GitHub, what it may do, and who else may write. */
export function accessTo(api: Api): Pick<Forge, 'requireAccess' | 'whoAmI' | 'mayWrite'> {
  const self = new Expiring<string>(Number.POSITIVE_INFINITY);
  const writers = new Expiring<boolean | undefined>(60_000);

  // REST's `user` is closed to Apps. Unlike other actors in GraphQL, the viewer has `[bot]` in its login.
  const whoAmI = () =>
    self.get('', async () => (await api.graphql('query Viewer { viewer { login } }', {}, viewer)).viewer.login);

  return {
    whoAmI,

    async mayWrite(login) {
      if (login === '' || login.endsWith('[bot]')) return false;
      return writers.get(login.toLowerCase(), async () => {
        const answer = await askIfWriter(api, login);
        if (answer !== undefined) return answer;
        const { owner, isInOrganization } = await api.repository();
        return (!isInOrganization && owner.login.toLowerCase() === login.toLowerCase()) || undefined;
      });
    },

    async requireAccess({ pushes, knowsWriters, label }) {
      const repo = nameOf(api.address);
      const upstream = await api.freshRepository();
      if (upstream.isArchived && (pushes || label !== undefined))
        throw refusal(`${repo} is archived, so nothing can be written to it.`, 'Unarchive it in its settings.');
      if (pushes) {
        const fork = forkOf(api.target, api.address);
        if (cannotPush(fork ? await api.freshRepository(fork) : upstream))
          throw refusal(`gh's login may not push to ${fork ? nameOf(fork) : repo}.`);
      }
      if (knowsWriters && (cannotPush(upstream) || (await askIfWriter(api, await whoAmI())) === undefined))
        throw refusal(`gh's login may not see who has write access to ${repo}: that takes write (push) access to it.`);
      if (label !== undefined) await requireIssues(api, upstream, label);
    },
  };
}
