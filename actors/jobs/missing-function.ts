import { Refusal } from '../../plan/refusal.js';

/** A job calls a function of an added task, and the program has been restarted since it supplied that. */
export class MissingFunction extends Refusal {
  constructor(readonly command: string) {
    super(
      'plan',
      `The run calls a function that this program does not have: ${command}.`,
      "In the program that added it, give the function's task to addTask again.",
    );
  }
}
