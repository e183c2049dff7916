import { markers } from '../../../dist/testing/memory/git.js';
import { bentFile, generatedFile } from '../plan.js';

// What executors, checks and other commands do to the files of a worktree, and how they end.

export const failureOf = (title) => ({ title, evidence: 'what it printed' });

export const faultAt = (sim) => ({ kind: 'fault', fault: { message: 'a passing fault', at: sim.timeline.now } });

function edit(sim, files, task, key) {
  const { random, plan } = sim;
  for (const path of Object.keys(files)) {
    if (files[path] === markers && !sim.goesWrong()) files[path] = key;
  }
  delete files[`stray-${task.id}`];
  if (random.chance(0.3)) delete files[bentFile(task.id)];
  files[task.id] = key;
  if (random.chance(sim.odds.overlap)) files.shared = key;
  if (generatedFile in plan.generated && random.chance(0.7)) files[generatedFile] = key;
  if (!sim.goesWrong(3)) return;
  const checks = [plan, ...plan.tasks].flatMap(({ verify }) => verify);
  const flaw = random.weighted({ ...sim.flaws, ...(checks.length === 0 && { breaks: 0, bends: 0 }) });
  if (flaw === 'strays') files[`stray-${task.id}`] = key;
  else if (flaw === 'bends') files[bentFile(task.id)] = `bends ${random.pick(checks).run}`;
  else files[task.id] = flaw === 'breaks' ? `breaks ${random.pick(checks).run}` : 'clashes';
}

/** An agent leaves a trace as soon as it starts, so that the loss of any of its work shows. */
export function executor(sim, worktree, task, key) {
  const mishaps = ['failed', 'gaveUp', 'asked', 'fault', ...(task.run === undefined ? ['limited', 'loggedOut'] : [])];
  const isIdle = sim.goesWrong(0.3);
  return {
    begin() {
      if (task.run !== undefined || isIdle) return;
      worktree.files[`trace-${key}`] = 'begun';
      sim.guarantees.agentLeft(task.id, `trace-${key}`);
    },
    conclude() {
      // These tasks' questions are answered on the forge, which chance alone would seldom try.
      const asks = /^issue-|@pr/.test(task.id) && sim.goesWrong(1.5);
      const ending = asks ? 'asked' : sim.goesWrong() ? sim.random.pick(mishaps) : 'finished';
      if (!isIdle && ending !== 'fault') edit(sim, worktree.files, task, key);
      const source = sim.random.pick(['executor', 'timeout', 'stalled']);
      return {
        finished: { kind: 'finished' },
        failed: { kind: 'failed', source, failure: failureOf('the executor failed') },
        gaveUp: { kind: 'gaveUp', why: 'it is too hard' },
        asked: { kind: 'asked', question: 'Which one?' },
        fault: faultAt(sim),
        limited: { kind: 'limited', message: 'a usage limit', resetAt: sim.timeline.now + sim.random.pick([0, 9000]) },
        loggedOut: { kind: 'loggedOut', message: 'not logged in', remedy: 'log in' },
      }[ending];
    },
  };
}

/** A person at work in a worktree that they have claimed. */
export function byHand(sim, worktree, task, key) {
  worktree.files[`trace-${key}`] = 'begun';
  sim.guarantees.agentLeft(task.id, `trace-${key}`);
  edit(sim, worktree.files, task, key);
}

/** It fails on a file that breaks it, on two files that clash, and now and then for no reason. */
export function check(sim, worktree, command) {
  const contents = Object.values(worktree.files);
  const isBroken = contents.includes(`breaks ${command}`) || contents.filter((each) => each === 'clashes').length > 1;
  return {
    conclude() {
      if (sim.goesWrong(0.2)) return faultAt(sim);
      const passes = sim.isCalm || !(isBroken || sim.goesWrong(0.2));
      if (passes) sim.guarantees.checkPassed(command, sim.git.treeOf(worktree.files));
      return { kind: 'ran', passes };
    },
  };
}

/** A reviewer, a skeptic or a critic. `open` are the findings that it was shown. */
export const reader = (sim, role, open) => ({
  conclude() {
    if (sim.goesWrong(0.5)) return faultAt(sim);
    if (sim.goesWrong(1.5)) return { kind: 'silent', message: 'it gave no verdict' };
    const remark = { severity: 'P1', title: `a remark of the ${role}`, detail: '', file: 'readme', isPlaced: true };
    const findings = sim.goesWrong(2) ? [remark] : [];
    const earlier = open.map(({ id }) => ({ id, status: sim.goesWrong() ? 'open' : 'fixed' }));
    const refutations = sim.random.some(open, 0.3).map(({ id }) => ({ id, evidence: 'it is not so' }));
    const verdict = findings.length > 0 ? 'fail' : 'pass';
    return { kind: 'answered', answer: { verdict, findings, earlier, refutations } };
  },
});

/** `setup`, or a generator. */
export const chore = (sim, name) => ({
  conclude() {
    if (!sim.goesWrong(0.5)) return { kind: 'ready' };
    return sim.random.chance(0.5) ? faultAt(sim) : { kind: 'failed', failure: failureOf(`${name} failed`) };
  },
});
