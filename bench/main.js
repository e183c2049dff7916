import { loadavg } from 'node:os';
import { Command, InvalidArgumentError } from 'commander';
import { cleanUp, keepRepos } from './harness/cleanup.js';
import { comparing } from './harness/compare.js';
import { hardware, tableOf } from './harness/table.js';
import { extraRows, rows } from './rows.js';

const known = [...rows, ...extraRows];

function count(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError(`"${text}" is not a whole number above 0.`);
  return Number(text);
}

function addSetting(text, given) {
  const [, name, value] = /^(\w+)=(.+)$/.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError('Write it as name=value, such as tasks=8.');
  return { ...given, [name]: value };
}

/** A setting takes the form of its default: a number, a text, or a list of either. */
function like(usual, text) {
  if (Array.isArray(usual)) return text.split(',').map((each) => like(usual[0], each));
  return typeof usual === 'number' ? count(text) : text;
}

const program = new Command('npm run bench --')
  .argument('[row...]', `${rows.join(', ')}; and only by name: ${extraRows.join(', ')}`)
  .option('--rounds <n>', "in place of each row's own number of rounds", count)
  .option('--set <name=value>', 'in place of a size, such as tasks=8 or tasks=10,100; may be repeated', addSetting, {})
  .option('--keep', 'keep the repositories, to profile in')
  .parse();
const { rounds, set, keep } = program.opts();

function settingsOf(name, usual) {
  const given = Object.entries(set).filter(([key]) => key in usual);
  try {
    const parsed = given.map(([key, text]) => [key, like(usual[key], text)]);
    return { ...usual, ...Object.fromEntries(parsed), ...(rounds && usual.rounds && { rounds }) };
  } catch (error) {
    return program.error(`error: a setting of ${name}: ${error.message}`);
  }
}

if (process.platform !== 'linux') program.error('error: the benchmark reads /proc, so it runs only on Linux.');
const chosen = [];
for (const name of program.args.length > 0 ? program.args : rows) {
  if (!known.includes(name)) program.error(`error: there is no row "${name}". The rows: ${known.join(', ')}`);
  const row = await import(`./${name}.js`);
  chosen.push({ name, run: row.run, settings: settingsOf(name, row.settings) });
}
const usable = new Set(chosen.flatMap(({ settings }) => Object.keys(settings)));
for (const key of Object.keys(set)) {
  if (!usable.has(key)) program.error(`error: no chosen row has "${key}". They have: ${[...usable].join(', ')}`);
}

if (keep) keepRepos();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => cleanUp().finally(() => process.exit(130)));

const [loadBefore] = loadavg();
const lines = [];
for (const { name, run, settings } of chosen) {
  const started = performance.now();
  console.error(`${name} ${JSON.stringify(settings)}`);
  try {
    for (const line of await run(settings, comparing(settings.rounds)))
      lines.push({ ...line, rounds: settings.rounds });
  } catch (error) {
    console.error(error.stack.slice(0, 5000));
    lines.push({ work: name, hasFailed: true });
    process.exitCode = 1;
  }
  console.error(`  the row took ${Math.round((performance.now() - started) / 1000)} s`);
}
await cleanUp();

const loads = [loadBefore, loadavg()[0]].map((load) => load.toFixed(1));
console.log(`\n${await hardware()} The load average was ${loads[0]} before and ${loads[1]} after.\n`);
console.log(tableOf(lines));
