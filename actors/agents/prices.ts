import { calcPrice, findProvider, type Provider } from '@pydantic/genai-prices';
import type { Price } from '../../plan/agents.js';
import { type Cost, ownPrice, type Pricer, type Tokens, type Use } from './programs/usage.js';

const usageOf = ({ input, cachedInput, cacheWrite, output }: Tokens) => ({
  input_tokens: input + cachedInput + cacheWrite,
  cache_read_tokens: cachedInput,
  cache_write_tokens: cacheWrite,
  output_tokens: output,
});

const dearest = new Map<string, string | undefined>();

/** The provider's model that costs most for a typical reply. Other makers' models that it only hosts are left out. */
function dearestOf(provider: Provider): string | undefined {
  if (!dearest.has(provider.id)) {
    const reply = { input_tokens: 20_000, output_tokens: 1000 };
    const priceOf = (model: string) => calcPrice(reply, model, { provider })?.total_price ?? 0;
    const all = provider.models.filter(({ deprecated }) => !deprecated).map(({ id }) => id);
    const own = all.filter((modelId) => findProvider({ modelId })?.id === provider.id);
    const ranked = (own.length > 0 ? own : all).map((id) => ({ id, usd: priceOf(id) })).sort((a, b) => b.usd - a.usd);
    dearest.set(provider.id, ranked[0]?.id);
  }
  return dearest.get(provider.id);
}

/** Uses the library's bundled price table. Nothing is fetched. */
function listPrice({ provider: providerId, model, tokens }: Use): Cost | undefined {
  const usage = usageOf(tokens);
  const provider = providerId === undefined ? undefined : findProvider({ providerId });
  const listed = model && ((provider && calcPrice(usage, model, { provider })) || calcPrice(usage, model));
  if (listed) return { usd: listed.total_price, isEstimate: true };
  const as = provider && dearestOf(provider);
  const guessed = as && calcPrice(usage, as, { provider });
  if (!guessed) return undefined;
  return { usd: guessed.total_price, isEstimate: true, guess: { model: model ?? 'its default model', as } };
}

function givenPrice({ input, cachedInput, cacheWrite, output }: Tokens, price: Price): Cost {
  const cached = cachedInput * (price.cachedInput ?? price.input);
  return { usd: ((input + cacheWrite) * price.input + cached + output * price.output) / 1e6, isEstimate: true };
}

/** opencode and pi name a model as `provider/model`. */
function namesOf({ provider, model }: Use, configured: string | undefined): Pick<Use, 'provider' | 'model'> {
  const [, prefix, rest] = /^([^/]+)\/(.+)$/.exec(configured ?? '') ?? [];
  return model === undefined ? { provider: provider ?? prefix, model: rest ?? configured } : { provider, model };
}

/** Prefers the agent's `price`, then the program's, then the table's. `model` is the default for events. */
export const pricerFor =
  ({ price, model }: { price?: Price; model?: string }): Pricer =>
  (use) =>
    price ? givenPrice(use.tokens, price) : (ownPrice(use) ?? listPrice({ ...use, ...namesOf(use, model) }));
