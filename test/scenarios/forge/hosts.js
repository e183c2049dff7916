import { describe } from '@jest/globals';
import { closeGitHubs } from '../delivery/github.js';
import { closeGitea, giteaHost, hasGitea } from './gitea-host.js';
import { gitHubHost } from './github-host.js';

/** Every forge that a scenario can run on. Use an entry's own `describe`, which skips if the forge is not installed. */
export const hosts = [
  { kind: 'github', hostFor: gitHubHost, describe },
  { kind: 'gitea', hostFor: giteaHost, describe: hasGitea ? describe : describe.skip },
];

/** For the suites that take too long to run on both. */
export const chosenHost = hosts.find(({ kind }) => kind === (process.env.FORGE ?? 'github'));

/** For `afterAll`. */
export const closeHosts = () => Promise.all([closeGitHubs(), closeGitea()]);
