import { agent, tallies } from '../../driver.js';

// A team's repository: a remote, further clones, and an agent that does as its prompt says.

/** A task for the `scripted` agent. Its prompt's last line is what the agent does. */
export const asks = (id, script = `echo ${id} > ${id}`, more = {}) => ({
  id,
  prompt: `Do ${id}.\n\nRun: ${script}`,
  ...more,
});

/** The default agent. It notes each job in the tally `paid`, and keeps the last prompt of a sync, which it repairs with `repair`. */
export const scripted = (repair = 'exit 1') =>
  agent(`${tallies('paid')}
    case $ASHORE_TASK in
      @sync*) cat > "$SCRATCH/sync.prompt"; ${repair} ;;
      *) sh -ec "$(sed -n 's/^Run: //p' | head -1)" ;;
    esac`);

/** Resolves each conflict by keeping the lines of both sides. */
export const keepsBoth = `for file in $(git grep -l '^<<<<<<<'); do sed -i '/^[<=>|]\\{7\\}/d' "$file"; done`;

/** Types a command with `--json`, and gives its document with the exit code. */
export async function json(repo, ...args) {
  const { exitCode, stdout, stderr } = await repo.ashore(...args, '--json');
  if (stdout === '') throw new Error(`ashore ${args.join(' ')} printed nothing: ${stderr}`);
  return { exitCode, ...JSON.parse(stdout) };
}

export const addOrigin = (repo) =>
  repo.sh('git init -q --bare -b main ../origin.git; git remote add origin ../origin.git; git push -qu origin main');

/** Another clone of the origin. It shares the scratch folder, and so the tallies. */
export async function cloneOf(repo, folder, origin = `${repo.scratch}/origin.git`) {
  const clone = new repo.constructor(folder, repo.scratch);
  await clone.git('clone', '--quiet', origin, '.');
  return clone;
}

export const subjectsOn = async (repo, range = 'main') =>
  (await repo.git('log', '--reverse', '--topo-order', '--format=%s', range)).split('\n');

export const treeOf = (repo, ref = 'main') => repo.git('rev-parse', `${ref}^{tree}`);

/** A check that notes each tree on which it passes, in the tally of this name. */
export const notesTree = (name, test = 'true') => `${test} && ${tallies(name, '$(git rev-parse HEAD^{tree})')}`;
