import { present } from '../present.js';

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
  { state: 'stepping', when: 'needsSteps' },
  { state: 'approving', when: 'needsApproval' },
  { state: 'answering', when: 'isFollowUp' },
  { state: 'landing' },
] as const;

type Gate = (typeof gates)[number];

const entryOf = (gate: Gate) => ('when' in gate ? `${gate.state}Due` : gate.state);

export const firstGate = 'gatesDue';

export const after = (passed: Gate['state']) =>
  entryOf(present(gates[gates.findIndex(({ state }) => state === passed) + 1]));

/** The states that decide which gates are skipped. */
export const gateChoices = {
  [firstGate]: {
    entry: 'enterGates',
    always: [
      { guard: 'isPlainSync', target: 'landing' },
      { guard: 'answersInWords', target: 'answering' },
      { target: entryOf(gates[0]) },
    ],
  } as const,
  ...Object.fromEntries(
    gates
      .filter((gate) => 'when' in gate)
      .map((gate) => [
        entryOf(gate),
        {
          always: [
            // Nobody is asked to approve, and nothing leaves the gates, under rules that the plan has tightened since.
            ...(gate.state === 'approving' || gate.state === 'answering'
              ? [{ guard: 'wasTightened', target: firstGate } as const]
              : []),
            { guard: gate.when, target: gate.state },
            { target: after(gate.state) },
          ],
        },
      ]),
  ),
};
