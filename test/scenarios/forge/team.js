import { agent, repoWith, tallies, until } from '../../driver.js';
import { notesTree } from '../lasting/team.js';

// A team on a forge, with an agent that does as it is told.

/**
 * It runs the "Run:" lines of a task's prompt. In a follow-up it runs the "Fix:" lines, and resolves a conflict by
 * keeping both sides. Each job is noted in the tally `paid`, and its prompt is kept.
 */
export const obedient = agent(`${tallies('paid')}
  prompt="$SCRATCH/$ASHORE_TASK.prompt"; cat > "$prompt"
  case $ASHORE_TASK in
    *@*) git grep -l '^<<<<<<<' | xargs -r sed -i '/^[<=>|]\\{7\\}/d'
      echo '{"summary": "Done as asked. cc @everyone, fixes #1"}' > "$ASHORE_RESULT"
      sh -ec "$(sed -n 's/^Fix: //p' "$prompt")" ;;
    *) sh -ec "$(sed -n 's/^Run: //p' "$prompt")" ;;
  esac`);

/** A repository on this kind of forge. Its check fails if there is a file `broken`, and notes each tree that it passes. */
export async function teamOn({ hostFor }, { files = {}, ...options } = {}) {
  const repo = await repoWith({ 'notes.txt': 'one\ntwo\nthree\n', '.gitignore': 'ashore.yaml\n', ...files });
  const host = await hostFor(repo, options);
  repo.defaults = { ...obedient, ...host.plan, deliver: 'pr', verify: notesTree('passed', 'test ! -e broken') };
  const onForge = (...args) => repo.git(`--git-dir=${host.bare}`, ...args);
  const pullOf = async (title) => (await host.pulls()).findLast((pull) => pull.title.startsWith(title));
  return {
    repo,
    host,
    onForge,
    pullOf,
    /** What ashore has said under an issue or a pull request, without its marks. */
    said: async (number) =>
      (await host.comments(number)).flatMap(({ author, body }) =>
        author === 'bot' ? body.replace(/^<!--.*\n/, '') : [],
      ),
    /** A branch's commit as git has it, since a forge's API lags behind a push. */
    tipOf: ({ branch }) => onForge('rev-parse', `refs/heads/${branch}`),
    read: ({ branch }, file) => onForge('show', `refs/heads/${branch}:${file}`),
    isChecked: async ({ branch }) =>
      repo.tally('passed').includes(await onForge('rev-parse', `refs/heads/${branch}^{tree}`)),
    /** Starts `run --watch`. Its `until` fails at once if the engine has ended. */
    watch(plan, ...flags) {
      if (plan) repo.plan({ poll: '0.5s', ...plan });
      const engine = repo.start(['run', '--watch', '--json', ...flags]);
      let ended;
      engine.then((result) => {
        ended = result;
      });
      const alive = (condition) => () => {
        if (ended) throw new Error(`The engine has ended: ${ended.stdout}${ended.stderr}`);
        return condition();
      };
      return {
        engine,
        until: (condition, patience) => until(alive(condition), String(condition), patience),
        async stop() {
          engine.kill('SIGTERM');
          return repo.finish(engine);
        },
      };
    },
  };
}
