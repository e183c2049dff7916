import type { Functions } from '../runtime/functions.js';
import type { MachineRegistry } from '../runtime/machine-registry.js';

interface Pass {
  /** The check machine. */
  by: string;
  base: string;
  functions: string | undefined;
}

/** A tree that passed long ago seldom comes back, and is then only checked again. */
const keptTrees = 1000;

/** Which lists of checks have passed or failed on which trees, by `ledgerKey`. All of it is derived from snapshots. */
export class PassCache {
  readonly #passes = new Map<string, Pass[]>();
  readonly #failures = new Map<string, Set<string>>();

  constructor(
    machines: MachineRegistry,
    private readonly supplied: Pick<Functions, 'version'> | undefined,
  ) {
    machines.check.subscribe((name, state) => {
      if (!state?.context.chosen) return;
      const { chosen, verdict, evidence, request } = state.context;
      const { ledgerKey: key, work, functions } = chosen;
      if (verdict?.kind === 'passed' && verdict.by === name)
        this.#notePass(key, { by: name, base: work.base, functions });
      // When the base or the tip fails, the cause is taken to be the environment, and not a flaky check.
      const mayBeFlaky = state.isDone && verdict?.kind === 'failed' && request.of !== 'base' && request.of !== 'tip';
      if (mayBeFlaky && evidence?.failure && this.isSameCode(functions))
        this.#failures.set(key, (this.#failures.get(key) ?? new Set<string>()).add(evidence.command));
    });
  }

  #notePass(key: string, pass: Pass): void {
    const earlier = this.#passes.get(key) ?? [];
    this.#passes.delete(key);
    this.#passes.set(key, [pass, ...earlier]);
    const [oldest] = this.#passes.keys();
    if (oldest !== undefined && this.#passes.size > keptTrees) this.#passes.delete(oldest);
  }

  /** The version of this program's functions. */
  get functions(): string | undefined {
    return this.supplied?.version;
  }

  /** A process that has no functions, such as `ashore finish`, accepts a pass under any version of them. */
  isSameCode(functions: string | undefined): boolean {
    return functions === undefined || this.functions === undefined || functions === this.functions;
  }

  /** The check machine that passed the list, measured from `base` and with these `functions` if they are given. */
  passOf(key: string, base: string | undefined, functions: string | undefined): string | null {
    const fits = (pass: Pass) => (base ?? pass.base) === pass.base && (functions ?? pass.functions) === pass.functions;
    return this.#passes.get(key)?.find(fits)?.by ?? null;
  }

  failuresOf(key: string): string[] | undefined {
    const failures = this.#failures.get(key);
    return failures && [...failures];
  }
}
