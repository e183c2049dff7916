import { type ClientContext, PROTOCOL_VERSION } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { correctCommand, Unusable } from './troubles.js';

const capability = z.object({}).optional().catch(undefined);
const words = z.string().max(200).optional().catch(undefined);

const greeting = z
  .object({
    protocolVersion: z.number(),
    agentInfo: z.object({ name: z.string(), version: z.string() }).optional().catch(undefined),
    authMethods: z.array(z.object({ name: words, description: words })).catch([]),
    agentCapabilities: z
      .object({
        loadSession: z.boolean().catch(false),
        sessionCapabilities: z.object({ resume: capability, additionalDirectories: capability }).catch({}),
      })
      .catch({ loadSession: false, sessionCapabilities: {} }),
  })
  .transform(({ protocolVersion, agentInfo, authMethods: [method], agentCapabilities }) => {
    const { loadSession, sessionCapabilities } = agentCapabilities;
    return {
      protocolVersion,
      name: agentInfo ? `${agentInfo.name} ${agentInfo.version}` : 'an agent with no name',
      /** How to log in, in the agent's words. */
      login: method?.description ?? method?.name,
      /** The best comes first. */
      waysToResume: [
        ...(sessionCapabilities.resume ? ['resume' as const] : []),
        ...(loadSession ? ['load' as const] : []),
      ],
      takesFolders: sessionCapabilities.additionalDirectories !== undefined,
    };
  });

/** What an agent says of itself. */
export type Greeting = z.infer<typeof greeting>;

export async function greet(agent: ClientContext): Promise<Greeting> {
  const response = await agent.request('initialize', { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
  const { data } = greeting.safeParse(response);
  if (!data) throw new Error('its answer names no version of the protocol');
  if (data.protocolVersion === PROTOCOL_VERSION) return data;
  const message = `it speaks version ${data.protocolVersion} of ACP, and ashore speaks version ${PROTOCOL_VERSION}.`;
  throw new Unusable(message, correctCommand);
}

export const introductionOf = ({ name, waysToResume }: Greeting) =>
  `${name}, over ACP. It ${waysToResume.length > 0 ? 'can' : 'cannot'} resume a conversation.`;
