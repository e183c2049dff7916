import { assertEvent, type EventObject } from 'xstate';

// These pass an event, or an invoked actor's result, to a named action or guard with its type.

export const output = <Output>({ event }: { event: { output: Output } }) => event.output;

export const error = ({ event }: { event: { error: unknown } }) => event.error;

/** A guard that holds if the actor's result is of this kind. */
export const endedAs = <const Kind extends string>(as: Kind) =>
  ({
    type: 'ended',
    params: ({ event }: { event: { output: { kind: string } } }) => ({ result: event.output, as }),
  }) as const;

/** The event, typed as the only one that can reach the calling action. */
export function narrow<Event extends EventObject, Type extends Event['type']>(event: Event, type: Type) {
  assertEvent(event, type);
  return event;
}
