// While `early` runs, the plan gains a task. `early` goes on only once the engine has stored that version.

const planFile = '"$SWEEP_STATE/../../../ashore.yaml"';
const addTask = `grep -q '^  - id: late' ${planFile} || printf '  - id: late\\n    run: echo late > late\\n' >> ${planFile}`;
const untilTaken = `until grep -q '"id":"late"' "$SWEEP_STATE/plan.json"; do sleep 0.05; done`;

export default {
  // The other plans have the points of a task's own work.
  at: /^engine in run:running|task:allocating.queued on admit/,
  everyPoint: true,
  edits: 'ashore.yaml',
  files: {},
  plan: {
    sandbox: { write: 'ashore.yaml' },
    verify: 'test -s notes',
    tasks: [{ id: 'early', run: `${addTask}; ${untilTaken}; echo early > early` }],
  },
  fixes: ['late'],
  attempts: {},
  answered: [],
};
