/** In the calm, a person comes by at this interval, and after this many visits nothing may be outstanding. */
const [interval, mostVisits] = [4000, 60];

async function attendInCalm(sim, life, serve) {
  for (let visits = 0; visits < mostVisits; visits++) {
    await life.wait(interval);
    if (visits > 0 && sim.outstanding().length === 0) return;
    for (const command of [...sim.person.remedies(), ...sim.person.errands()]) {
      serve(command);
      await life.wait(command.type === 'claim' ? 1000 : 0);
    }
  }
  sim.fail(`${sim.outstanding()[0]} under watch, though all goes well`);
}

/** A life under `run --watch`. No new engine looks at everything again, so whatever this one misses stays undone. */
export async function watch(sim, engine, life, serve) {
  sim.note('watch');
  const stay = sim.isCalm ? attendInCalm(sim, life, serve) : life.wait(sim.random.pick([3000, 8000, 20_000]));
  stay.then(() => engine.lifecycle.stop({ kind: 'stop', by: 'a person', why: 'it has watched enough' }));
  await engine.runLoop.drain();
}
