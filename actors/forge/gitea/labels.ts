import { unless } from './failures.js';
import { label } from './fields.js';
import type { Site } from './site.js';

export const ownLabels = ({ api, repo }: Site) => api.list(`${repo}/labels`, label);

/** The labels that the repository has from its organisation. */
export async function inheritedLabels(site: Site) {
  const { api, repo } = site;
  // Asking for teams tells a user from an organisation without the scope read:organization, which few tokens have.
  const isOrganisation = await api.tail(`${repo}/teams`, 1000).then(() => true, unless(405));
  if (!isOrganisation) return [];
  return (await api.list(`orgs/${(await site.upstream()).owner.login}/labels`, label).catch(unless(404))) ?? [];
}
