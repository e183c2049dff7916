// A function cannot be killed, so it may outlive its job and go on writing in its worktree.

const running = new Set<{ cwd: string }>();

export async function callIn<Result>(cwd: string, call: () => Result): Promise<Awaited<Result>> {
  const entry = { cwd };
  running.add(entry);
  try {
    return await call();
  } finally {
    running.delete(entry);
  }
}

/** Whether a function of this process is still running in this worktree. */
export const hasFunctionIn = (worktree: string) => [...running].some(({ cwd }) => cwd === worktree);
