import { addPackages, install, isPristine, later } from '../../scenarios/repository/packages.js';

// The install of the base's check is kept and copied. `spoil` damages its copy, so `after` needs another.

export default {
  // The other plans have the points of everything else.
  at: /installs?\b|draft-|(rename|rm) node_modules|setup-began|copied| (cp|grep)\b/,
  files: {},
  prepare: (repo) => addPackages(repo, { scripts: { prepare: later('echo built > built') } }),
  plan: {
    jobs: 1,
    setup: install,
    verify: `${isPristine} && test -e built`,
    tasks: [
      { id: 'spoil', run: `${isPristine} && echo exit 1 > node_modules/dep/cli.sh && touch spoil` },
      { id: 'after', needs: 'spoil', run: `${isPristine} && touch after` },
    ],
  },
  attempts: {},
  answered: [],
};
