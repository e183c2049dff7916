export type { Cluster } from './actors/cluster/membership.js';
export type { CheckRun } from './actors/forge/checks.js';
export type * from './actors/forge/forge.js';
export { Outage } from './actors/forge/outage.js';
export type { Job, JobEnd } from './actors/jobs/folder.js';
export type * from './actors/jobs/function-job.js';
export type { JobRunner } from './actors/jobs/runner.js';
export type { Source, SourceList, SourceNews, SourceTask } from './actors/sources/source.js';
export { runWorker, type WorkerOptions } from './engine/cluster/worker.js';
export type { Claim, Command, Receipt } from './engine/commands/schema.js';
export type { Actors, EffectActors, EffectReplacement, Embedding } from './engine/embedding.js';
export type { LastingRun } from './engine/lasting-run.js';
export { readPlan } from './engine/locate/read-plan.js';
export type { ChangedFile } from './engine/observe/changed-files.js';
export type { Decisions } from './engine/observe/decisions.js';
export type { Details } from './engine/observe/details.js';
export type { Diff } from './engine/observe/diff.js';
export type { EventOptions, StreamOptions } from './engine/observe/event-stream.js';
export type { LogChunk, LogTail } from './engine/observe/follow.js';
export { type ListedRun, listRuns } from './engine/observe/list-runs.js';
export type { Preview } from './engine/observe/preview.js';
export type { Sighting } from './engine/observe/watch.js';
export { listHistory, type PastDelivery, type PastRun } from './engine/past/history.js';
export type * from './engine/plan-object.js';
export type { Aborted } from './engine/process/abort.js';
export { cleanAll } from './engine/process/clean.js';
export type { Cleaning, CleanOptions } from './engine/process/cleaning.js';
export type { Syncing } from './engine/process/sync-base.js';
export type { EventFields, RunEvent } from './engine/read/events.js';
export { type Outcome, outcomeOf, standstillOf } from './engine/read/outcome.js';
export type { Report } from './engine/read/report-schema.js';
export type { Story, StoryEntry } from './engine/read/story.js';
export type {
  BudgetStatus,
  Delivery,
  Intake,
  OutageStatus,
  RunState,
  Status,
  StepStatus,
  TaskState,
  TaskStatus,
  Waiting,
  WaveStatus,
} from './engine/read/types.js';
export { isSetAside, needsPerson } from './engine/read/types.js';
export type { ReconcileOptions, Reconciliation } from './engine/recovery/reconcile.js';
export { openRun, type Run } from './engine/run.js';
export type {
  Addition,
  Decision,
  DoOptions,
  DrainOptions,
  RunOptions,
  Serving,
  StartOptions,
  TaskChange,
} from './engine/run-options.js';
export { settingNames } from './engine/runtime/settings.js';
export {
  type Diagnosis,
  type DoctorOptions,
  type DoctorPart,
  diagnose,
  type Observation,
} from './engine/setup/doctor.js';
export { type Draft, type DraftOptions, draftPlan } from './engine/setup/draft.js';
export { findTaskLists, type Imported, type ImportOptions, importPlan } from './engine/setup/import.js';
export { type Initialised, type InitOptions, initPlan } from './engine/setup/init.js';
export { type Survey, surveyPlan } from './engine/setup/survey.js';
export { requireTask } from './engine/unknown-task.js';
export type { PullRequest } from './machines/delivery/context.js';
export type { Arrival, Finishing, FinishOptions } from './machines/finish/context.js';
export * from './machines/index.js';
export type { PathOf } from './machines/tags.js';
export { type Disk, folderDisk } from './persistence/disk.js';
export { memoryDisk } from './persistence/memory.js';
export type { Budget, Period } from './plan/budget.js';
export type { Check, Plan, Task } from './plan/plan.js';
export { asWritten } from './plan/plan.js';
export type { RefusalKind } from './plan/refusal.js';
export { type Problem, Refusal } from './plan/refusal.js';
