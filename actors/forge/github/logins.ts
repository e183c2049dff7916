import { z } from 'zod';

/** The login of a REST user. GitHub gives what a deleted account wrote to nobody, or to `ghost`. */
export const user = z
  .object({ login: z.string(), type: z.string().optional() })
  .nullish()
  .transform((given) => (!given || given.login === 'ghost' || given.type === 'Mannequin' ? '' : given.login));

/**
 * The login of a GraphQL actor, as REST spells it. GraphQL leaves `[bot]` off an App's name, and an imported
 * mannequin has a name from elsewhere, so either could pass for the user of that name.
 */
export const actor = z
  .object({ __typename: z.string(), login: z.string() })
  .nullable()
  .transform((given) => {
    if (given?.__typename === 'Bot') return given.login.replace(/(\[bot\])?$/, '[bot]');
    return user.parse(given && { login: given.login, type: given.__typename });
  });

export const actorFields = '{ __typename login }';
