import { present } from '../effects.js';

/**
 * What a task's work must pass, cheapest first. Each gate is a state in `accepting.ts`, which goes to `after(itself)`
 * when the work passes. A gate with `when` is skipped unless that guard holds.
 */
const gates = [
  { state: 'inspecting' },
  { state: 'comparing' },
  { state: 'hooking', when: 'needsHooks' },
  { state: 'verifying' },
  { state: 'proving', when: 'needsProof' },
  { state: 'previewing', when: 'needsPreview' },
  { state: 'retesting', when: 'needsRetest' },
  { state: 'assessing', when: 'needsAssessment' },
  { state: 'questioning' },
  { state: 'reviewing', when: 'needsReview' },
  { state: 'approving', when: 'needsApproval' },
  { state: 'landing' },
] as const;

type Gate = (typeof gates)[number];

const entryOf = (gate: Gate) => ('when' in gate ? `${gate.state}Due` : gate.state);

export const firstGate = entryOf(gates[0]);

export const after = (passed: Gate['state']) =>
  entryOf(present(gates[gates.findIndex(({ state }) => state === passed) + 1]));

/** For each gate that may be skipped, the state that decides so. */
export const gateChoices = Object.fromEntries(
  gates
    .filter((gate) => 'when' in gate)
    .map((gate) => [
      entryOf(gate),
      { always: [{ guard: gate.when, target: gate.state }, { target: after(gate.state) }] },
    ]),
);
