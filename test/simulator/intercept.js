import { realWorld } from '../../dist/actors/world.js';
import { letGo } from '../../dist/testing/memory/jobs.js';

const real = realWorld({ home: { jobs: {} } }, '');
const methods = Object.keys(real).filter((name) => typeof real[name] === 'function');

export const isInjected = (error) => String(error?.message).includes('injected') || error?.message === letGo;

/**
 * Stands between the engine and every `async` method of the fake world, whatever its name. It holds each call to the
 * write-ahead order, lets time pass on both sides of it so that a crash can fall there, and makes some calls throw.
 */
export function intercept(sim, life, fake) {
  const { random } = sim;

  function mayThrow(name, key, when) {
    const isAdopting = sim.odds.throwing > 0 && sim.jobs.under(key).some(({ end }) => !end);
    if (sim.isCalm || !random.chance(isAdopting ? 0.3 : sim.odds.throwing)) return;
    sim.threw.add(key);
    sim.note(`effect threw ${when} acting`, name);
    throw new Error(`injected: ${name} failed`);
  }

  async function call(name, args) {
    // News and answers have keys too, which name no effect.
    const key = [args[0]?.key, args[0]].find((each) => typeof each === 'string' && each.includes('/'));
    sim.log(`${name} ${key ?? ''}`);
    if (key !== undefined) sim.audit.effectBegins(name, key);
    await life.wait(random.between(1, 20));
    mayThrow(name, key, 'before');
    const result = await fake[name](...args).catch((error) => {
      // The engine would take a mistake in the fake for a fault of the surroundings, and hide it.
      if (!isInjected(error)) sim.fail(`the fake ${name} threw ${error.stack}`);
      throw error;
    });
    if (key !== undefined && sim.answered.has(name + key)) sim.note('result repeated');
    sim.answered.add(name + key);
    const isLate = random.chance(sim.odds.lateness);
    if (isLate) sim.note('result late');
    await life.wait(isLate ? random.between(500, 5000) : random.between(0, 5));
    mayThrow(name, key, 'after');
    return result;
  }

  const world = {};
  for (const name of methods) {
    if (!fake[name]) throw new Error(`The fake world has no "${name}". Add it to test/simulator/fakes/world.js.`);
    world[name] = fake[name].constructor.name === 'AsyncFunction' ? (...args) => call(name, args) : fake[name];
  }
  return world;
}
