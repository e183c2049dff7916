import { randomBytes } from 'node:crypto';
import type { ClientContext } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { messageOf } from '../../../plan/refusal.js';
import type { Greeting } from './greeting.js';
import type { AcpCall } from './launch.js';
import { troubleOf, Unusable } from './troubles.js';

// The SDK checks an agent's requests and notifications, but not its responses.

const choice = z.object({ value: z.string(), name: z.string() });
const group = z.object({ options: z.array(choice) }).transform(({ options }) => options);
const select = z.object({
  id: z.string(),
  category: z.string().nullish(),
  currentValue: z.string(),
  options: z.array(z.union([choice, group])).transform((options) => options.flat()),
});
type Select = z.infer<typeof select>;

const offers = z
  .object({
    configOptions: z.array(select.optional().catch(undefined)).catch([]),
    // Agents that predate config options offer these two instead.
    modes: z
      .object({ currentModeId: z.string(), availableModes: z.array(z.object({ id: z.string() })) })
      .optional()
      .catch(undefined),
    models: z
      .object({
        currentModelId: z.string(),
        availableModels: z.array(z.object({ modelId: z.string(), name: z.string() })),
      })
      .optional()
      .catch(undefined),
  })
  .catch({ configOptions: [] });

export interface Session {
  sessionId: string;
  /** The session's id and a tag. Costs are told apart by this, and an agent may give two sessions the same id. */
  conversation: string;
  how: 'new' | 'resume' | 'load';
  offers: z.infer<typeof offers>;
}

/** Goes on with the conversation if the agent can, and otherwise starts a new one. */
export async function openSession(
  agent: ClientContext,
  { waysToResume, takesFolders }: Greeting,
  { cwd, folder, conversation }: { cwd: string; folder: string; conversation?: string },
  log: (line: string) => void,
): Promise<Session> {
  const more = takesFolders && { additionalDirectories: [folder] };
  const place = { cwd, mcpServers: [], ...more };
  if (conversation !== undefined) {
    const sessionId = conversation.slice(0, conversation.lastIndexOf('#'));
    for (const how of waysToResume) {
      try {
        const response = await agent.request(`session/${how}`, { ...place, sessionId });
        return { sessionId, conversation, how, offers: offers.parse(response) };
      } catch (error) {
        log(`could not ${how} the conversation: ${messageOf(error)}`);
      }
    }
  }
  const response = await agent.request('session/new', place);
  const sessionId = z.object({ sessionId: z.string() }).safeParse(response).data?.sessionId;
  if (sessionId === undefined) throw new Error('its answer has no session id');
  const tag = randomBytes(4).toString('hex');
  return { sessionId, conversation: `${sessionId}#${tag}`, how: 'new', offers: offers.parse(response) };
}

/** One thing that can be chosen for a session. */
interface Setting extends Pick<Select, 'currentValue' | 'options'> {
  set(value: string): Promise<unknown>;
}

async function choose(key: string, wanted: string, { currentValue, options, set }: Setting): Promise<void> {
  const listed =
    options.find(({ value }) => value === wanted) ??
    options.find(({ name }) => name.toLowerCase() === wanted.toLowerCase());
  // An agent may take a value that it does not list, such as an alias.
  const value = listed?.value ?? wanted;
  if (value === currentValue) return;
  await set(value).catch((error) => {
    const { kind, message } = troubleOf(error, Date.now());
    if (kind !== 'failed') throw error;
    const offered = options.slice(0, 20).map((each) => each.value);
    const list = `${offered.join(', ')}${options.length > offered.length ? ' and more' : ''}`;
    throw new Unusable(
      `it refused the ${key} "${wanted}" (${message}). It offers ${list}.`,
      `Correct its "${key}" in the plan`,
    );
  });
}

/** Chooses the session's mode, model and effort. Returns the model in use, if the agent names it. */
export async function configure(agent: ClientContext, session: Session, call: AcpCall) {
  const { sessionId } = session;
  const { modes, models } = session.offers;
  let { configOptions } = session.offers;
  function optionFor(category: string): Setting | undefined {
    const all = configOptions.flatMap((each) => each ?? []);
    // An agent may list the provider under the model's category.
    const option = all.find(({ id }) => id === category) ?? all.find((each) => each.category === category);
    if (!option) return undefined;
    async function set(value: string) {
      const response = await agent.request('session/set_config_option', { sessionId, configId: option?.id, value });
      // Which efforts are offered depends on the model.
      const { configOptions: changed } = offers.parse(response);
      if (changed.length > 0) configOptions = changed;
    }
    return { ...option, set };
  }

  const mode: Setting | undefined =
    optionFor('mode') ??
    (modes && {
      currentValue: modes.currentModeId,
      options: modes.availableModes.map(({ id }) => ({ value: id, name: id })),
      set: (modeId) => agent.request('session/set_mode', { sessionId, modeId }),
    });
  const wanted = call.modes.find((id) => mode?.options.some(({ value }) => value === id));
  if (wanted !== undefined && wanted !== mode?.currentValue) await mode?.set(wanted);

  const model: Setting | undefined =
    optionFor('model') ??
    (models && {
      currentValue: models.currentModelId,
      options: models.availableModels.map(({ modelId, name }) => ({ value: modelId, name })),
      set: (modelId) => agent.request('session/set_model', { sessionId, modelId }),
    });
  if (call.model !== undefined) {
    if (!model)
      throw new Unusable(
        'it offers no choice of model.',
        'Remove its "model", and name the model in its "acp" command',
      );
    await choose('model', call.model, model);
  }

  const effort = optionFor('thought_level');
  if (call.effort !== undefined && effort) await choose('effort', call.effort, effort);
  return { model: call.model ?? model?.currentValue, ignoresEffort: call.effort !== undefined && !effort };
}
