import { Refusal } from '../../../plan/refusal.js';
import type { Rights } from '../forge.js';
import { isDenial } from './failures.js';
import { inheritedLabels, ownLabels } from './labels.js';
import { readRepository, type Site } from './site.js';
import type { Writers } from './writers.js';

const lacking = (message: string, remedy: string) => new Refusal('environment', message, remedy);

/**
 * A token cannot read its own scopes. Gitea checks rights before it looks for what is to be changed, so an empty
 * change to number 0, which never exists, shows them.
 */
async function mayChange({ api, repo }: Site, collection: 'pulls' | 'labels'): Promise<boolean> {
  try {
    await api.send('PATCH', `${repo}/${collection}/0`, {});
    return true;
  } catch (error) {
    if (!isDenial(error, 403, 404) || error.scope) throw error;
    return error.status === 404;
  }
}

async function requireLabel(site: Site, name: string): Promise<void> {
  const isIn = (labels: Array<{ name: string }>) => labels.some((each) => each.name === name);
  if (isIn(await ownLabels(site)) || isIn(await inheritedLabels(site))) return;
  throw lacking(`${site.fullName} has no label "${name}".`, `Create it at ${site.api.server}/${site.fullName}/labels`);
}

export async function requireAccess(site: Site, writers: Writers, login: string, rights: Rights): Promise<void> {
  const { api, fullName, pushedName } = site;
  const settingsOf = (name: string) => `${api.server}/${name}/settings`;
  const admit = (name: string) => `Give ${login} write access at ${settingsOf(name)}/collaboration`;
  const upstream = await readRepository(api, fullName);
  if (upstream.archived && (rights.pushes || rights.label !== undefined))
    throw lacking(`${fullName} is archived.`, `Unarchive it at ${settingsOf(fullName)}`);

  if (rights.pushes) {
    const pushed = site.target.fork ? await readRepository(api, pushedName) : upstream;
    if (!pushed.permissions.push) throw lacking(`${login} may not push to ${pushedName}.`, admit(pushedName));
    if (!upstream.has_pull_requests)
      throw lacking(`${fullName} has pull requests turned off.`, `Turn them on at ${settingsOf(fullName)}`);
    if (!(await mayChange(site, 'pulls')))
      throw lacking(`${login} may not open pull requests in ${fullName}.`, admit(fullName));
  }
  if (rights.label !== undefined) {
    if (!upstream.has_issues || upstream.external_tracker)
      throw lacking(`${fullName} has issues turned off.`, `Turn them on at ${settingsOf(fullName)}`);
    // Labels take the same scope and the same right as closing another's issue.
    if (!(await mayChange(site, 'labels')))
      throw lacking(`${login} may not close issues in ${fullName}.`, admit(fullName));
    await requireLabel(site, rights.label);
  }
  if (rights.knowsWriters) await writers.requireKnown();
}
