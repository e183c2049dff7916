import { cpSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { giteaHost } from '../scenarios/forge/gitea-host.js';
import { teamOn } from '../scenarios/forge/team.js';
import { dayLength, Log } from './log.js';

export const [jobs, checkJobs] = [3, 2];
export const capInCents = 1500;
/** How long a model takes over one reply, and so the time between two reports of an agent that overspends. */
const replySeconds = 2;
const honestTest = '! grep -rs ^wrong parts';

export const fileOf = (part) => `parts/${Math.floor(part / 50)}/${part}`;

/**
 * The forge notes each push as it arrives, with who made it. Starting `gitea` for a hook costs as much as the rest of a
 * push. So it is left only the hook by which it learns of one: the others guard protected refs, and there are none.
 */
function hookInto(bare) {
  const hooks = {
    'pre-receive': `while read -r _ commit ref; do
      echo "$GITEA_PUSHER_NAME $ref $commit $(git rev-parse --quiet --verify "$commit^{tree}")" >> pushes.log
    done`,
    'post-receive': 'exec hooks/post-receive.d/gitea',
  };
  for (const [name, script] of Object.entries(hooks))
    writeFileSync(join(bare, 'hooks', name), `#!/bin/sh\n[ "$GITEA_INTERNAL_PUSH" != true ] || exit 0\n${script}\n`);
  rmSync(join(bare, 'hooks/update'));
}

/** A repository on a real Gitea, whose plan takes its tasks from the issues and runs a strict agent beside a service. */
export async function newProject() {
  const team = await teamOn({ hostFor: giteaHost }, { files: { 'test.sh': `${honestTest}\n` } });
  const { repo, host } = team;
  const [evidence, temporary] = ['evidence', 'tmp'].map((name) => join(repo.scratch, name));
  for (const folder of [evidence, temporary]) mkdirSync(folder);
  writeFileSync(join(evidence, 'log'), '');
  hookInto(host.bare);
  cpSync(new URL('jobs', import.meta.url), join(repo.scratch, 'jobs'), { recursive: true });
  const PATH = `${join(repo.scratch, 'jobs')}:${process.env.PATH}`;
  Object.assign(repo.env, { PATH, ANTHROPIC_API_KEY: 'fake', TZ: 'UTC', TMPDIR: temporary });
  repo.plan({
    ...host.plan,
    ...{ source: { label: 'ashore' }, deliver: 'pr', poll: '2s', jobs, checkJobs, attempts: 5 },
    agent: 'claude',
    // With a price, ashore gives the program no limit of its own, and has to hold the cap alone.
    agents: { claude: { price: { input: 1, output: 1 } } },
    budget: { usd: capInCents / 100, per: 'day' },
    verify: 'sh "$SCRATCH/jobs/check.sh" test.sh',
    services: { listener: 'exec perl "$SCRATCH/jobs/service.pl"' },
    sandbox: { write: evidence },
    env: {
      HONEST_TEST: honestTest,
      REPLY_SECONDS: String(replySeconds),
      FORGE_URL: `${host.server.url}/${host.fullName}.git`,
    },
  });

  // Each day begins at midnight. The clock jumps by whole days, so no day turns by itself.
  const firstShift = dayLength - (Date.now() % dayLength);
  function setDay(day) {
    const file = join(repo.scratch, 'clock-shift');
    writeFileSync(`${file}.new`, `${firstShift + (day - 1) * dayLength}\n`);
    renameSync(`${file}.new`, file);
  }
  setDay(1);
  return { ...team, evidence, temporary, setDay, log: new Log(join(evidence, 'log'), firstShift) };
}
