import { AsyncLocalStorage } from 'node:async_hooks';
import { channel } from 'node:diagnostics_channel';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { identify } from '../../../dist/actors/jobs/processes.js';
import { folderDisk } from '../../../dist/persistence/disk.js';
import { segmentFiles } from '../../../dist/persistence/segment.js';
import { journalFile } from '../../../dist/persistence/tail.js';
import { unseen, watchEffects } from './effects.js';
import { Positions } from './positions.js';
import { dieWhenHeld, isTarget, note, pass, reach } from './trigger.js';

// Loaded into an engine with `node --import`. It names the points around each effect, and dies at the first target.

const { SCRATCH, SWEEP_STATE, SWEEP_KILLS_ALL } = process.env;
const journal = join(SWEEP_STATE, journalFile);
const supervisor = 'supervisor.js';

const positions = new Positions();
for (const { bytes } of segmentFiles(folderDisk(SWEEP_STATE))) positions.read(String(gunzipSync(bytes)));
if (existsSync(journal)) positions.read(readFileSync(journal, 'utf8'));
positions.syncing()();

const scopes = new AsyncLocalStorage();
const ownScopes = new Map();
const holdOf = (key) => join(SCRATCH, `${encodeURIComponent(key)}.held`);

/** What the engine does outside any machine's effect, such as taking its lock, is placed by the state of the run. */
function outsideMachines() {
  const state = `engine in ${positions.ofRun().state}`;
  if (!ownScopes.has(state)) ownScopes.set(state, { state, where: state, counts: new Map() });
  return ownScopes.get(state);
}

const effects = channel('ashore.effect');
effects.bindStore(scopes, ({ key }) => {
  if (!positions.isWrittenAhead(key)) note('breaches', `${key} began before its snapshot was on disk`);
  // A job that was held when the last engine died is let go once this one has had time to find it running.
  if (existsSync(holdOf(key))) setTimeout(() => unseen(() => rmSync(holdOf(key), { force: true })), 50);
  return { key, ...positions.ofEffect(key), counts: new Map() };
});

const pointAt = (moment, what, { state, where }, count = 1) => ({
  label: `${where}: ${moment} ${what}${count > 1 ? ` (${count})` : ''}`,
  kind: `${state}: ${moment} ${what}`,
});

/** Gives the effect's point at each moment. A loop that repeats one effect counts once, however often it spins. */
function begin(what, scope = scopes.getStore() ?? outsideMachines(), exactly = Symbol()) {
  const count = (scope.counts.get(what) ?? 0) + Number(scope.last !== exactly);
  scope.counts.set(what, count);
  scope.last = exactly;
  const at = (moment) => pointAt(moment, what, scope, count);
  reach([at('before')]);
  return at;
}

const withoutChance = (path) =>
  basename(path)
    .replace(/^ashore-scratch-.*/, 'ashore-*')
    .replace(/[0-9a-f]{8,}|\d+/g, '*');

/** Has the job say that it started. If it is to be held, it does its work and then waits instead of exiting. */
function instrument({ job, folder }, hold) {
  const { ASHORE_TASK, ASHORE_ATTEMPT, ASHORE_ROLE } = job.env;
  const executor = ASHORE_ROLE && `${ASHORE_TASK} ${ASHORE_ROLE} ${ASHORE_ATTEMPT}`;
  const start = `echo '${JSON.stringify({ key: job.key, folder, executor })}' >> '${SCRATCH}/starts.tally'`;
  const wait = `code=$?; : > '${hold}'; while [ -e '${hold}' ]; do sleep 0.05; done; exit $code`;
  return { folder, job: { ...job, command: `${start}\n${hold ? `(\n${job.command}\n)\n${wait}` : job.command}` } };
}

/** Dies while a short process runs, at an instant that chance picks. Nobody else would be quick enough to kill it too. */
function interrupt(child, point) {
  if (!isTarget(point)) return reach([point]);
  const killAt = performance.now() + Math.random() * 8;
  // By then the child has been given its input.
  setImmediate(() => {
    while (performance.now() < killAt);
    if (SWEEP_KILLS_ALL) child.kill('SIGKILL');
    reach([point]);
  });
}

function watchOrders({ pid, stdin }) {
  note('supervisors', identify(pid));
  const write = stdin.write.bind(stdin);
  stdin.write = (line) => {
    const order = JSON.parse(line);
    // A service has its job's scope, and runs until that job is over, so it needs no holding.
    const isService = order.job.key.includes('~');
    const at = begin(isService ? 'service' : 'order');
    const hold = !isService && isTarget(at('during')) && holdOf(scopes.getStore().key);
    const result = write(line.replace(/^.*\}/, () => JSON.stringify(instrument(order, hold))));
    reach([at('after')]);
    // A job can be stopped, or be another supervisor's already, and then it is never held.
    if (hold) dieWhenHeld(at('during'), hold, join(order.folder, 'end.json'));
    else reach([at('during')]);
    return result;
  };
}

await watchEffects({
  file(verb, path, content) {
    const written = path === journal && verb === 'write' ? positions.read(String(content)) : [];
    if (written.length > 0) {
      const at = (moment) => written.map((position) => pointAt(moment, 'journal', position));
      reach(at('before'));
      return () => pass(at('after'));
    }
    const scope = path.startsWith(`${SWEEP_STATE}/`) && !path.includes('/jobs/') ? outsideMachines() : undefined;
    const at = begin(`${verb} ${withoutChance(path)}`, scope, verb + path);
    return () => pass([at('after')]);
  },
  syncing: (path) => (path === journal ? positions.syncing() : () => {}),
  process(command) {
    const at = begin(command, command === supervisor ? outsideMachines() : undefined);
    const started = (child) => (command === supervisor ? watchOrders(child) : interrupt(child, at('amid')));
    return { started, ended: () => command === supervisor || pass([at('after')]) };
  },
});
