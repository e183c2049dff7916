import type { Backoff } from './fault.js';
import { keyOf } from './keys.js';
import { present } from './present.js';
import type { Halt, Holds } from './values.js';

// Invocations that several charts share. A chart adds its own `onDone`.

type Of<Context> = { context: { name: string; step: number } & Context };

/** Ends whatever the machine started under its present key. */
export const stop = {
  id: 'stop',
  src: 'stop',
  input: ({ context }: Of<{ halt: Halt | null }>) => ({ key: keyOf(context), halt: present(context.halt) }),
} as const;

/** Waits out the machine's back-off. */
export const sleep = {
  id: 'sleep',
  src: 'sleep',
  input: ({ context }: Of<{ backoff: Backoff | null }>) => ({
    key: keyOf(context),
    until: present(context.backoff).until,
  }),
} as const;

/** The part of an effect's input that says where it runs. */
export const inWorkspace = (context: Of<{ holds: Holds }>['context']) => ({
  key: keyOf(context),
  workspace: present(context.holds.workspace),
});
