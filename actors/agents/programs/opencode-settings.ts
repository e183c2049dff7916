import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Call, Launch } from './adapter.js';

// opencode reports a tool call only when it ends, and never subagents or rate-limit waits. This plugin does.
const plugin = `const tell = (type, facts) => process.stdout.write(JSON.stringify({ ...facts, type }) + '\\n');
const models = new Map();
export const ashore = async () => ({
  'tool.execute.before': async ({ callID, tool }, { args }) => void tell('ashore.tool', { callID, tool, args }),
  event: async ({ event: { type, properties: { status, info, part } } }) => {
    if (type === 'session.status' && status.type === 'retry') tell('ashore.retry', status);
    if (type === 'message.updated') models.set(info.id, { provider: info.providerID, model: info.modelID });
    if (type === 'message.part.updated' && part.type === 'step-finish')
      tell('ashore.step', { part, ...models.get(part.messageID) });
  },
});
`;

/** A headless run refuses whatever opencode would ask about, so this answers its default questions in advance. */
export function permissionsFor({ access, folder }: Pick<Call, 'access' | 'folder'>, hasPlugin: boolean) {
  // Without the plugin, nothing would count what a subagent spends.
  if (access === 'edit') return { external_directory: 'allow', doom_loop: 'deny', ...(!hasPlugin && { task: 'deny' }) };
  const outside = { '*': 'deny', [join(folder, '*')]: 'allow' };
  return { edit: 'deny', bash: 'deny', task: 'deny', external_directory: outside, doom_loop: 'deny' };
}

/** Adds ashore's settings through whichever of opencode's two config variables the user has not set. */
export function settingsFor(call: Call): Pick<Launch, 'env' | 'files'> {
  const [pluginFile, settingsFile] = [join(call.folder, 'plugin.mjs'), join(call.folder, 'opencode.json')];
  const settings = JSON.stringify({
    plugin: [pathToFileURL(pluginFile)],
    // opencode asks before reading `.env.*`. Unlike a `permission`, this rule yields to the user's own.
    tools: { 'read*': true },
    // Otherwise a refused question ends the run.
    experimental: { continue_loop_on_deny: true },
  });
  const offers = { OPENCODE_CONFIG_CONTENT: settings, OPENCODE_CONFIG: settingsFile };
  const free = Object.entries(offers).find(([name]) => !process.env[name]);
  const isPure = call.args.includes('--pure') || /^(1|true)$/i.test(process.env.OPENCODE_PURE ?? '');
  return {
    env: {
      OPENCODE_PERMISSION: JSON.stringify(permissionsFor(call, free !== undefined && !isPure)),
      ...(free && Object.fromEntries([free])),
    },
    files: { [pluginFile]: plugin, [settingsFile]: settings },
  };
}
