import type { AnyActorLogic } from 'xstate';
import type {
  CheckFunction,
  CommandFunction,
  ExecutorFunction,
  ReviewerFunction,
  StepFunction,
} from '../actors/jobs/function-job.js';
import type { Source } from '../actors/sources/source.js';
import type { Budget } from '../plan/budget.js';
import type { Check, WrittenPlan, WrittenTask } from '../plan/schema/index.js';
import type { Grants, Service } from '../plan/schema/isolation.js';

import type { Step, StepPoint } from '../plan/steps.js';

export type OneOrMany<Item> = Item | readonly Item[];

/** The keys of a checked mapping as they may be written: none is needed, and one value is a list of one. */
export type AsWritten<Checked, Own> = {
  [Key in keyof Checked as Exclude<Key, keyof Own>]?: NonNullable<Checked[Key]> extends Array<infer Item>
    ? OneOrMany<Item>
    : Checked[Key];
} & Own;

/** `90s`, `15m`, `2h`, or a number of seconds. */
export type Duration = string | number;

export type CheckObject = AsWritten<Check, { run: string | CheckFunction; timeout?: Duration }>;

export type SandboxObject = 'on' | 'off' | boolean | AsWritten<Grants, object>;

/** A function, or XState logic that takes the function's argument as its input and gives its result as its output. */
export type Executor = ExecutorFunction | AnyActorLogic;

export type StepObject = AsWritten<
  Step,
  {
    id: string;
    at: StepPoint;
    run?: string | StepFunction | AnyActorLogic;
    agent?: string | ExecutorFunction;
    timeout?: Duration;
    sandbox?: SandboxObject;
  }
>;

export type AgentObject = AsWritten<
  WrittenPlan['agents'][string],
  { command?: string | Executor; sandbox?: SandboxObject }
>;

export interface ReviewObject {
  by?: OneOrMany<string | ReviewerFunction>;
  threshold?: 'P0' | 'P1' | 'P2' | 'P3' | 'none';
  skeptic?: string | ReviewerFunction;
  critic?: string | ReviewerFunction;
  lenses?: OneOrMany<string>;
  continue?: boolean;
}

/** The keys of a task and of a plan that take more forms than they are stored in. */
export interface SharedKeys {
  agent?: string | Executor;
  escalate?: { after?: number; to: OneOrMany<string | Executor> };
  steps?: OneOrMany<StepObject>;
  verify?: OneOrMany<string | CheckFunction | CheckObject>;
  review?: OneOrMany<string | ReviewerFunction> | ReviewObject;
  timeout?: Duration;
  idle?: Duration;
}

/** Likewise, those of a plan and of a further repository. */
export interface RepositoryKeys extends Pick<SharedKeys, 'verify'> {
  setup?: OneOrMany<string | CommandFunction>;
  generated?: Record<string, string | CommandFunction>;
  services?: Record<string, string | Service>;
}

export type RepositoryObject = AsWritten<NonNullable<WrittenPlan['repos']>[string], RepositoryKeys & { path: string }>;

export type TaskObject = AsWritten<
  WrittenTask,
  SharedKeys & { id: string; run?: string | Executor; budget?: number | Budget }
>;

/** What a plan file holds, and functions in place of commands and agents. */
export type PlanObject = AsWritten<
  WrittenPlan,
  SharedKeys &
    RepositoryKeys & {
      tasks?: readonly TaskObject[];
      agents?: Record<string, Executor | AgentObject>;
      repos?: Record<string, string | RepositoryObject>;
      waveReview?: OneOrMany<string | ReviewerFunction> | (ReviewObject & { cycles?: number });
      source?: Source | WrittenPlan['source'];
      poll?: Duration;
      sandbox?: SandboxObject;
      budget?: number | (Budget & { task?: number | Budget });
    }
>;
