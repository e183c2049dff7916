import { until } from '../driver.js';
import { auditCap } from './audits/cap.js';
import { auditChecked } from './audits/checked.js';
import { auditPorts, auditProcesses, auditWorkspaces } from './audits/leaks.js';
import { auditLost } from './audits/lost.js';
import { auditTwice } from './audits/twice.js';

const leaks = { process: auditProcesses, port: auditPorts, workspace: auditWorkspaces };
const records = { checked: auditChecked, lost: auditLost, twice: auditTwice, cap: auditCap };

async function faultsBy(audits, evidence) {
  const faults = [];
  for (const [name, audit] of Object.entries(audits))
    for await (const fault of audit(evidence)) faults.push(`${name}: ${fault}`);
  return faults;
}

/** What is on its way out, such as a killed engine's supervisor, gets a while to go. */
export async function leaksIn(evidence) {
  let faults;
  const isClean = async () => {
    evidence.project.log.more();
    faults = await faultsBy(leaks, evidence);
    return faults.length === 0;
  };
  await until(isClean, 'leaks to go', 15_000).catch((error) => faults ?? Promise.reject(error));
  return faults;
}

/** Lets the engine come to rest, stops it, and returns each fault that the audits find. */
export async function end(soak) {
  const { project, engine, team, killer } = soak;
  const { host, said } = project;
  await killer.stop();
  const isTold = async ({ number }) => /is merged/.test(await said(number));
  await until(async () =>
    (await engine.status()).tasks.every(({ delivery }) => !delivery || delivery.state === 'merged'),
  );
  for (const task of team.issues.values()) await until(() => isTold(task), `the last word on issue ${task.number}`);
  const faults = await leaksIn({ ...soak, isOver: false });

  const stopped = await engine.end('SIGTERM');
  if (stopped !== 130) faults.push(`the stopped engine exited with ${stopped}`);
  // A run that is not watching comes to its end, and clears up.
  const { exitCode, stdout, stderr } = await engine.ashore(['run']);
  if (exitCode !== 0) faults.push(`the last run exited with ${exitCode}: ${stdout.slice(-1000)}${stderr}`);
  faults.push(...(await leaksIn({ ...soak, isOver: true })));

  const [pulls, status, comments] = [await host.pulls(), await engine.status(), new Map()];
  for (const number of [...team.issues.keys(), ...pulls.map(({ number }) => number)])
    comments.set(number, await said(number));
  faults.push(...(await faultsBy(records, { ...soak, pulls, status, comments })));
  return [...new Set([...faults, ...status.warnings.map((each) => `ashore still warns: ${each}`)])];
}
