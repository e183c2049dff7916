import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { calcPrice } from '@pydantic/genai-prices';
import { commandOf, nodeForPi } from './pinned.js';
import { usual } from './server/model.js';

const key = 'fake-key';
const price = { input: 3, output: 15 };

/** What points each program at a model service: its variables, and its files in the home folder. */
const settings = {
  claude: (url) => ({
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: key,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_TELEMETRY: '1',
      DISABLE_ERROR_REPORTING: '1',
      DISABLE_AUTOUPDATER: '1',
    },
  }),

  codex: (url) => ({
    env: { SCRIPTED_KEY: key },
    files: {
      '.codex/config.toml': `model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
`,
    },
  }),

  gemini: (url) => ({
    // It would start itself a second time, which takes as long again. The test of stopping it lets it.
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: key, GEMINI_CLI_NO_RELAUNCH: 'true' },
    files: {
      '.gemini/settings.json': {
        security: { auth: { selectedType: 'gemini-api-key' } },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      },
    },
  }),

  opencode: (url, home) => ({
    env: {
      // Half of its start goes to reading its catalogue of models, which the scripted one is not in.
      OPENCODE_MODELS_PATH: join(home, 'no-models.json'),
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    },
    files: {
      'no-models.json': {},
      '.config/opencode/opencode.json': {
        share: 'disabled',
        provider: {
          scripted: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1`, apiKey: key },
            // Over ACP it reports no cost for a model whose context has no limit.
            models: {
              model: {
                cost: price,
                limit: { context: 10_000_000, output: 32_000 },
                variants: { low: { reasoningEffort: 'low' } },
              },
            },
          },
        },
      },
    },
  }),

  pi: (url) => ({
    env: { PI_OFFLINE: '1', PI_TELEMETRY: '0', PI_SKIP_VERSION_CHECK: '1' },
    files: {
      '.pi/agent/models.json': {
        providers: {
          scripted: {
            baseUrl: `${url}/v1`,
            api: 'openai-completions',
            apiKey: key,
            models: [{ id: 'model', reasoning: true, cost: { ...price, cacheRead: 0, cacheWrite: 0 } }],
          },
        },
      },
    },
  }),
};

export const models = {
  claude: 'claude-sonnet-5-6',
  codex: 'gpt-5.2',
  gemini: 'gemini-3.8-flash',
  opencode: 'scripted/model',
  pi: 'scripted/model',
};

// A list price may change on a set date, so a figure written here would go stale.
const listed = (model) => calcPrice({ input_tokens: usual.input, output_tokens: usual.output }, model).total_price;

/** What the usual reply costs: by the program's own account, or for codex and gemini by the list price. */
export const dollarsPerReply = {
  claude: 0.0004,
  codex: listed(models.codex),
  gemini: listed(models.gemini),
  opencode: 0.0006,
  pi: 0.0006,
};

/** Puts the pinned programs first on a test repository's path, and points them at `url` from its scratch home. */
export function furnish({ env, scratch }, url) {
  const [bin, temporary] = [join(scratch, 'bin'), join(scratch, 'tmp')];
  mkdirSync(bin);
  mkdirSync(temporary);
  Object.assign(env, {
    PATH: `${bin}${delimiter}${env.PATH}`,
    TMPDIR: temporary,
    // Whatever else a program calls for ends at the scripted service too, which forwards nothing.
    ...{ HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: '127.0.0.1', npm_config_registry: url },
  });

  for (const [program, settingsFor] of Object.entries(settings)) {
    // A dangling link would let the path fall through to the developer's own copy.
    if (!existsSync(commandOf(program))) throw new Error(`No pinned ${program}. Run: node test/agents/install.js`);
    if (program === 'pi' && nodeForPi) {
      const script = `#!/bin/sh\nexec '${nodeForPi}/bin/node' '${commandOf(program)}' "$@"\n`;
      writeFileSync(join(bin, program), script, { mode: 0o755 });
    } else symlinkSync(commandOf(program), join(bin, program));
    const { env: variables, files = {} } = settingsFor(url, scratch);
    Object.assign(env, variables);
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(scratch, path)), { recursive: true });
      writeFileSync(join(scratch, path), typeof content === 'string' ? content : JSON.stringify(content));
    }
  }
}
