import { scriptedAgent, writes } from '../scripts.js';

// Two repositories, each with its own `list`, set-up and checks. `stock` fails its check once, `order` copies what it
// landed, and `confirm` goes back to the first repository for what `order` landed.

export default {
  // The other plans have the points of the home repository.
  at: /@store|engine in/,
  files: { list: 'nothing\n' },
  filesIn: { store: { '.gitignore': 'installed\n', list: 'bread\n' } },
  plan: {
    verify: 'test -s list',
    repos: { store: { path: '../store', setup: 'echo tools > installed', verify: 'test -e installed' } },
    ...scriptedAgent({ stock: { first: writes('list', 'bread', 'paers'), check: writes('list', 'bread', 'pears') } }),
    tasks: [
      { id: 'stock', repo: 'store', prompt: 'Add pears.', verify: 'grep -q pears list' },
      { id: 'order', needs: 'stock', run: 'git -C "$ASHORE_REPO_STORE_GIT" show "$ASHORE_REPO_STORE_REF:list" > list' },
      {
        id: 'confirm',
        repo: 'store',
        needs: 'order',
        run: 'git -C "$ASHORE_HOME_GIT" show "$ASHORE_HOME_REF:list" > sold',
      },
    ],
  },
  attempts: { stock: 2 },
  answered: ['stock check'],
};
