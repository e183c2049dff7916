import { sandbox } from './isolation.js';
import { amount, anyText, command, listOf, mapping, text } from './values.js';

/** An entry of `agents`. */
export const agent = mapping({
  use: text.optional(),
  model: text.optional(),
  effort: text.optional(),
  args: listOf(anyText).optional(),
  command: command.optional(),
  acp: command.optional(),
  wrap: command.optional(),
  sandbox: sandbox.optional(),
  fallback: text.optional(),
  price: mapping({ input: amount, output: amount, cachedInput: amount.optional() }).optional(),
});
