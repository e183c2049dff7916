import { z } from 'zod';
import { anyText, command, flag, listOf, mapping, name, text } from './values.js';

export const variable = text.refine(
  (value) => /^[A-Za-z_]\w*$/.test(value),
  'must be the name of a variable, such as DATABASE_URL',
);

const grants = mapping({
  write: listOf(text).optional(),
  read: listOf(text).optional(),
  env: listOf(variable).optional(),
});

/** `on` is the default, and so reads as if the key were absent. */
function switched(value: unknown): unknown {
  const isOn = flag.safeParse(value).data;
  return isOn === undefined ? value : isOn ? undefined : 'off';
}

export const sandbox = z.preprocess(
  switched,
  z.union([z.literal('off'), grants], 'must be "off", or a mapping with "write", "read" or "env"').optional(),
);

export const variableValue = anyText.refine(
  (value) => !/(?<!\\)\$\{?ASHORE_(?!(PORT|SLOT|BASE|REPO\w*)\b)/.test(value),
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is the shell's syntax
  "uses a variable of ashore's that is not set for every job. Use $ASHORE_PORT or $ASHORE_SLOT, written as ${ASHORE_SLOT} before a letter or _",
);

export const variables = z.record(
  variable.refine((value) => !value.startsWith('ASHORE_'), 'must not start with ASHORE_, since ashore sets those'),
  variableValue,
  'must be a mapping of names to values',
);

const service = z.preprocess(
  (value) => (typeof value === 'object' ? value : { run: value }),
  mapping({ run: command, ready: command.optional(), stop: command.optional() }),
);

export const services = z.record(name, service, 'must be a mapping of names to services');

export type Grants = z.output<typeof grants>;
export type Service = z.output<typeof service>;
