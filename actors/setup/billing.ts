import type { Program } from '../../plan/agents.js';
import { isSetIn } from '../environment.js';
import { fine, type Observation, warning } from './observation.js';

type Environment = Record<string, string | undefined>;

const cloud = (name: string) => `is billed to your ${name} account`;
const byToken = 'is billed by the token, and not to a subscription';
const unlessChosen = 'is billed by the token, unless its settings choose a login';

/** The variables that decide who pays, the strongest first. */
const billingVariables: Partial<Record<Program, Array<[variable: string, effect: string]>>> = {
  claude: [
    ['CLAUDE_CODE_USE_BEDROCK', cloud('Amazon Bedrock')],
    ['CLAUDE_CODE_USE_VERTEX', cloud('Google Cloud')],
    ['ANTHROPIC_AUTH_TOKEN', byToken],
    ['ANTHROPIC_API_KEY', byToken],
    ['CLAUDE_CODE_OAUTH_TOKEN', 'uses your subscription'],
  ],
  codex: [
    ['CODEX_API_KEY', byToken],
    ['OPENAI_API_KEY', unlessChosen],
  ],
  gemini: [
    ['GOOGLE_GENAI_USE_VERTEXAI', cloud('Google Cloud')],
    ['GEMINI_API_KEY', unlessChosen],
    ['GOOGLE_API_KEY', unlessChosen],
  ],
};

const providerKeys = new Map([
  ['anthropic', 'ANTHROPIC_API_KEY'],
  ['openai', 'OPENAI_API_KEY'],
  ['google', 'GEMINI_API_KEY'],
  ['openrouter', 'OPENROUTER_API_KEY'],
]);

/** A program that serves many providers takes the key of the one that its model names. */
function providerVariables(model: string | undefined): Array<[string, string]> {
  const provider = /^([^/]+)\//.exec(model ?? '')?.[1];
  return [...providerKeys]
    .filter(([name]) => provider === undefined || name === provider)
    .map(([name, variable]) => [
      variable,
      `is billed by the token for ${name}'s models, unless it has a login for them`,
    ]);
}

/** Uses only the environment. A program's own files hold its secrets, and are never read. */
export function observeBilling(program: Program, model: string | undefined, env: Environment): Observation {
  const [variable, effect] =
    (billingVariables[program] ?? providerVariables(model)).find(([name]) => isSetIn(env, name)) ?? [];
  if (variable === undefined) {
    const message = `${program} uses its own login, such as a subscription: no API key for it is in the environment.`;
    return fine('billing', message);
  }
  if (!/_(API_KEY|AUTH_TOKEN)$/.test(variable)) return fine('billing', `${variable} is set, so ${program} ${effect}.`);
  const message = `${variable} is set, so with that API key ${program} ${effect}.`;
  return warning('billing', message, `To use a subscription: unset ${variable}`);
}
