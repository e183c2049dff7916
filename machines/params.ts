// Hand what an invoked actor ended with to a named action or guard, typed.

export const output = <Output>({ event }: { event: { output: Output } }) => event.output;

export const error = ({ event }: { event: { error: unknown } }) => event.error;

/** A guard that holds if the actor's result is of this kind. */
export const endedAs = <const Kind extends string>(as: Kind) =>
  ({
    type: 'ended',
    params: ({ event }: { event: { output: { kind: string } } }) => ({ result: event.output, as }),
  }) as const;
