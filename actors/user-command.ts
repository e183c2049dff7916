import { execa } from 'execa';
import { shellArguments } from '../plan/shell.js';
import { childEnvironment } from './environment.js';

const timeout = 60_000;

/**
 * Runs `notify` or a command of the source, as the user and for a minute at most. `failure` completes a sentence about
 * it. Unless `isRead`, it has no pipes, so that a child which it leaves behind cannot make it hang.
 */
export async function runUserCommand(
  command: string,
  { cwd, input, isRead = false }: { cwd: string; input?: object; isRead?: boolean },
): Promise<{ stdout: string; failure?: string }> {
  const running = execa('sh', shellArguments(command), {
    cwd,
    env: childEnvironment(),
    extendEnv: false,
    input: input ? `${JSON.stringify(input)}\n` : '',
    timeout,
    stdout: isRead ? 'pipe' : 'ignore',
    stderr: isRead ? 'pipe' : 'ignore',
    reject: false,
  });
  // The shell's children outlive it at the time limit, and would hold its pipes open.
  running.once('exit', (_, signal) => signal && [running.stdout, running.stderr].map((pipe) => pipe?.destroy()));
  const { exitCode, timedOut, stdout = '', stderr = '' } = await running;
  if (exitCode === 0) return { stdout };
  const said = stderr.trim().slice(-500);
  return {
    stdout,
    failure: timedOut ? 'did not end within a minute.' : `failed (exit ${exitCode})${said ? `: ${said}` : '.'}`,
  };
}
