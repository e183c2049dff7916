const MB = 1024 * 1024;

export const limits = {
  planBytes: 16 * MB,
  promptBytes: 4 * MB,
  /** macOS gives a program 1 MB for all its arguments and variables. */
  commandBytes: MB / 2,
  resultBytes: 4 * MB,
  tasks: 100_000,
  nesting: 64,
  /** The files in a chain of `extends`, beside the plan itself. */
  extendedFiles: 10,
  aliases: 10_000,
  /** YAML tokens, spaces included. A task with four short keys has about 36. */
  tokens: 8_000_000,
  /** What aliases may expand to. A few nested aliases can stand for billions of values. */
  expandedValues: 5_000_000,
};

/** Seconds of silence after which an agent counts as stalled, unless the plan says otherwise. */
export const defaultIdle = 600;
