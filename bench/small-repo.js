import { agent } from '../test/driver.js';
import { confined } from '../test/scenarios/isolation/machine.js';
import { atMost, timeBeside, whole } from './harness/table.js';
import { ralphyVersion, withAshore, withLoop, withRalphy } from './harness/trivial.js';

export const settings = { tasks: 40, files: 200, jobs: 4, rounds: 3 };

export async function run(sizes, compare) {
  const { ashore, strict, off, ralphy, loop } = await compare({
    ashore: () => withAshore(sizes),
    strict: () => withAshore(sizes, confined),
    off: () => withAshore(sizes, (command) => ({ ...agent(command), sandbox: 'off' })),
    ralphy: () => withRalphy(sizes),
    loop: () => withLoop(sizes),
  });
  const work = `${sizes.tasks} trivial tasks, ${whole(sizes.files)} files`;
  return [
    timeBeside(work, ashore, `ralphy-cli ${ralphyVersion}`, ralphy, atMost(0.8)),
    timeBeside(work, ashore, 'the shell loop', loop, atMost(2)),
    timeBeside(work, ashore, '`sandbox: off`', off, atMost(1.15)),
    timeBeside(`${work}, strict profile`, strict, '`sandbox: off`', off, atMost(1.15)),
  ];
}
