export { checkMachine } from './check/machine.js';
export type { Effects, InputOf, OutputOf } from './effects.js';
export type { Finding } from './finding.js';
export { landingMachine } from './landing/machine.js';
export { remediationMachine } from './remediation/machine.js';
export { runMachine } from './run/machine.js';
export { taskMachine } from './task/machine.js';
