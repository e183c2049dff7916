import { assign, enqueueActions, setup } from 'xstate';
import { acquire } from '../acquire.js';
import type { Clearance, HoldUp } from '../clearance.js';
import { effects, type OutputOf, type Rebased, type Stopped } from '../effects.js';
import { type Execution, executionOf } from '../execution.js';
import { faultOf, isOutOfRetries } from '../fault.js';
import { type Finding, findingOf } from '../finding.js';
import { keyOf } from '../keys.js';
import { narrow } from '../params.js';
import { present } from '../present.js';
import type { Assessment, Opinion, ReviewOutcome } from '../review/context.js';
import { reasonFromAbsence } from '../review/memory.js';
import type { StepsOutcome } from '../steps/context.js';
import { nothingHeld } from '../values.js';
import type { Verdict } from '../verdict.js';
import type { TaskContext } from './context.js';
import type { TaskEmitted, TaskEvent } from './events.js';
import { climb, isByHand, isDueToClimb } from './rules/agent.js';
import * as byHand from './rules/by-hand.js';
import * as corrections from './rules/corrections.js';
import * as decisions from './rules/decisions.js';
import * as followingUp from './rules/following-up.js';
import * as gateResults from './rules/gate-results.js';
import * as judgement from './rules/judgement.js';
import { findingsOfComments, findingsOfRejection } from './rules/objections.js';
import * as progress from './rules/progress.js';
import * as questions from './rules/questions.js';
import { afterRename } from './rules/rename.js';
import * as reverts from './rules/reverts.js';
import { afterSettling, renewed } from './rules/settling.js';
import * as steps from './rules/steps.js';
import * as syncing from './rules/syncing.js';
import { atFirstGate, withPolicy } from './rules/tightening.js';

/** `landed` is final, so an event for a landed task goes to a new actor, which starts from the `landed` context. */
type TaskInput = { name: string; landed?: TaskContext };

export const taskSetup = setup({
  types: {} as { context: TaskContext; input: TaskInput; events: TaskEvent; emitted: TaskEmitted },
  actors: {
    acquire,
    ...effects('rebase', 'prepare', 'execute', 'lend', 'capture', 'regenerate', 'inspect', 'assess'),
    ...effects('compare', 'runHooks', 'read', 'runSteps'),
    ...effects('remediate', 'check', 'review', 'land', 'stop', 'stopExecutor'),
    ...effects('awaitTurn', 'awaitReverts', 'clear', 'awaitClearance', 'sleep'),
  },
  guards: {
    ended: (_, { result, as }: { result: { kind: string }; as: string }) => result.kind === as,
    executorEnded: ({ context }, as: Execution['outcome']['kind']) => context.execution?.outcome.kind === as,
    resumesAt: ({ context }, at: TaskContext['resume']) => context.resume === at,
    isContinuing: ({ context }) => progress.isContinuing(context),
    isAgent: ({ context }) => progress.isAgent(context),
    isClaimed: ({ context }) => context.claim !== null,
    awaitsClaim: ({ context }) => context.claim === null && context.resume === 'executing' && isByHand(context),
    hasLoan: ({ context }) => context.loan !== null,
    mayBeClaimed: ({ context }) => context.commit === null,
    onlyInputsChanged: ({ event }) => event.type === 'halt' && event.halt.kind === 'inputs-changed',
    asksToCancel: ({ event }) => event.type === 'halt' && event.halt.kind === 'cancel',
    revertFollowsOthers: ({ context }) => context.revert?.after !== undefined,
    revertLanded: ({ context }) => Boolean(context.revert?.commit),
    executorWasTurnedAway: ({ context }) =>
      ['interrupted', 'limited', 'loggedOut'].includes(context.execution?.outcome.kind ?? ''),
    mayAssume: ({ context }) => decisions.mayAssume(context),
    mayClimb: ({ context }) => judgement.mayClimb(context),
    shouldClimb: ({ context }) =>
      !context.isFree && judgement.mayClimb(context) && (isDueToClimb(context) || judgement.goesInCircles(context)),
    isHeldUpBy: ({ context }, kind: HoldUp['kind']) => context.holdUp?.kind === kind,
    isRepair: ({ context }) => progress.isRepair(context),
    isRechecking: ({ context }) => context.rechecking,
    hasStaleFiles: ({ context }) => context.stale.length > 0,
    isEmpty: ({ context }) => judgement.isEmpty(context),
    changedNothing: ({ context }) => judgement.changedNothing(context),
    mayBeFlaky: ({ context }) => judgement.mayBeFlaky(context),
    failedAgain: ({ context }) => judgement.failedAgain(context),
    mayRemake: ({ context }) => judgement.mayRemake(context),
    changedWork: ({ context }, result: OutputOf<'regenerate'>) =>
      result.kind === 'made' && ![context.work?.tree, result.work.baseTree].includes(result.work.tree),
    mustYield: (_, { kind, turn }: OutputOf<'land'>) => kind === 'stopped' && turn !== undefined,
    repairsInTurn: ({ context }) => judgement.repairsInTurn(context),
    hasFindings: ({ context }) => context.findings.length > 0,
    needsHooks: ({ context: { comparison, hooked, work } }) => comparison?.hasHooks === true && hooked !== work?.commit,
    hooksRewrote: ({ context }, result: OutputOf<'runHooks'>) =>
      result.kind === 'passed' && result.work.tree !== context.work?.tree,
    refusalIsWaived: ({ context }, result: OutputOf<'runHooks'>) =>
      result.kind === 'failed' && context.waived.includes(findingOf('hook', '', result.failure).id),
    needsProof: ({ context }) => Boolean(context.comparison?.withoutChange),
    needsPreview: ({ context }) => questions.needsPreview(context),
    needsRetest: ({ context }) => questions.needsRetest(context),
    hasNoQuestions: ({ context }) => questions.questionsIn(context).length === 0,
    agentMustAnswer: ({ context }) =>
      questions.lacksReason(context) || questions.refusalOf(context, questions.questionsIn(context)) !== undefined,
    hasJudge: ({ context }) => Boolean(context.comparison?.judge),
    judgeAnswered: (_, [opinion]: Opinion[]) => Boolean(opinion?.answer),
    needsAssessment: ({ context: { policy } }) =>
      Boolean(policy?.review || policy?.approve || policy?.steps?.some(({ at }) => at === 'accept')),
    needsReview: ({ context }) => judgement.needsReview(context),
    needsPlanning: ({ context }) => steps.needsPlanning(context),
    needsSteps: ({ context }) => steps.dueAt(context, 'accept').length > 0,
    needsApproval: ({ context }) => judgement.needsApproval(context),
    saysWhy: ({ event }) => event.type === 'reject' && (event.note ?? event.comments) !== undefined,
    foundAny: (_, findings: Finding[]) => findings.length > 0,
    mayRepair: ({ context }) => judgement.mayRepair(context),
    outOfRetries: ({ context }) => isOutOfRetries(present(context.backoff), present(context.policy).infraRetries),
    isHalted: ({ context }) => context.halt !== null,
    isSkipped: ({ context }) => context.halt?.kind === 'skip',
    asksToSkip: ({ event }) => event.type === 'halt' && event.halt.kind === 'skip',
    hasLanded: ({ context }) => context.commit !== null,
    mayRetry: ({ context, event }) => event.type === 'retry' && decisions.mayRetry(context, event),
    mayWaive: ({ context, event }) => event.type === 'waive' && decisions.mayWaive(context, event.finding),
    hasReason: ({ context }) => context.reason !== null,
    isReleased: ({ context }) => context.reason === null,
    isPlainSync: ({ context }) => syncing.isPlainSync(context),
    mustProbeBase: ({ context }) => syncing.mustProbeBase(context),
    wasTightened: ({ context }) => context.tightened !== undefined,
    isFollowUp: ({ context }) => context.round !== undefined,
    roundWaitsForPerson: ({ event }) =>
      event.type === 'followUp' && (event.round.earlier ?? event.round.held) !== undefined,
    answersInWords: ({ context }) => followingUp.answersInWords(context),
    isUnrepairable: ({ context }) => syncing.isUnrepairable(context),
  },
  actions: {
    nextStep: assign({ step: ({ context }) => context.step + 1 }),
    leaveSeat: assign({ holds: ({ context }) => ({ ...context.holds, seat: false, locks: [] }) }),
    release: assign({ holds: nothingHeld, claim: null, loan: null }),
    /** A worktree that holds uncommitted work, or that a person may be typing in, stays with its task. */
    releaseIfCommitted: assign(({ context: { resume, loan, holds } }) => ({
      holds: resume === 'committing' || loan ? { ...nothingHeld, workspace: holds.workspace } : nothingHeld,
      claim: null,
      turn: null,
    })),

    noteClaim: assign(({ context, event }) => byHand.afterClaim(context, narrow(event, 'claim'))),
    nameClaimer: assign(({ context }) => byHand.beforeLending(context)),
    noteLoan: assign(({ context }, result: OutputOf<'lend'>) => byHand.afterLending(context, result)),
    noteSubmission: assign(({ context, event }) => byHand.afterSubmit(context, narrow(event, 'submit'))),
    takeBack: assign(({ context }) => byHand.afterTakingBack(context)),
    noteLateEdits: assign(({ context }, result: OutputOf<'capture'>) => byHand.afterCollecting(context, result)),

    beginRevert: assign(({ event }) => reverts.afterRevertAsked(narrow(event, 'revert'))),
    noteRevertOutcome: assign(({ context }, outcome: Stopped) => reverts.afterRevertLanding(context, outcome)),
    noteRevert: assign(({ context }) => reverts.afterReverting(context)),

    rename: assign(({ context, event }) => {
      const { from } = narrow(event, 'rename');
      return from ? afterRename(context, from) : corrections.vacated(context);
    }),
    move: assign(({ context, event }) => corrections.afterMove(context, narrow(event, 'move').policy)),
    reconcile: assign(({ context, event }) => corrections.afterReconcile(context, narrow(event, 'reconcile').commit)),
    settle: assign(({ context, event }) => afterSettling(context, narrow(event, 'settle'))),
    renew: assign(({ context }) => renewed(context)),

    beginSync: assign(({ context, event }) => syncing.afterSyncAsked(context, narrow(event, 'sync'))),
    noteProbe: assign(({ context }, verdict: Verdict) => syncing.afterProbing(context, verdict)),
    giveSyncUp: assign(({ context }) => syncing.afterGivingUp(context)),

    beginRound: assign(({ context, event }) => followingUp.afterRoundAsked(context, narrow(event, 'followUp'))),
    blameRounds: assign({ reason: ({ context }) => followingUp.reasonFromRounds(context) }),
    noteAnswerToRound: assign(({ context }) => followingUp.afterAnsweringRound(context)),

    admit: assign(({ context, event }) => decisions.afterAdmission(context, narrow(event, 'admit').policy)),
    hold: assign(({ event }) => ({ holds: narrow(event, 'granted').holds })),
    noteHalt: assign(({ event }) => ({ halt: narrow(event, 'halt').halt })),
    retry: assign(({ context, event }) => decisions.afterRetry(context, narrow(event, 'retry'))),
    waive: assign(({ context, event }) => decisions.afterWaiver(context, narrow(event, 'waive'))),
    noteAnswer: assign(({ context, event }) => decisions.afterAnswer(context, narrow(event, 'answer'))),

    noteSteer: assign(({ context, event }) => decisions.afterSteer(context, narrow(event, 'steer'))),
    interruptToSteer: assign(({ event }) => ({
      halt: { kind: 'steer' as const, by: narrow(event, 'steer').by, why: 'to pass on new instructions' },
    })),
    revise: assign(({ context, event }) => withPolicy(context, narrow(event, 'revise').policy)),
    enterGates: assign(({ context }) => atFirstGate(context)),
    assume: assign(({ context }) => decisions.afterAssuming(context)),
    climb: assign(({ context }) => ({ ...climb(context), isFree: false })),

    noteClearance: assign(({ context }, clearance: Clearance) => progress.afterClearing(context, clearance)),
    continueFromWork: assign({ start: ({ context }) => context.work }),
    noteStart: assign(({ context }, rebased: Rebased) => progress.afterBasing(context, rebased)),
    noteCleanRebase: assign((_, { work, conflicts, stale }: Rebased) =>
      conflicts.length + stale.length > 0 ? {} : { work },
    ),
    notePreparation: assign(({ context }, result: OutputOf<'prepare'>) => {
      if (result.kind === 'fault') return progress.afterFault(context, result.fault);
      if (result.kind !== 'failed') return {};
      const { title: message, evidence } = result.failure;
      return { reason: { kind: 'setup-failed' as const, message, evidence, remedy: `ashore retry ${context.name}` } };
    }),
    openRemediation: assign({ remediation: ({ context }) => keyOf(context) }),
    settleRemediation: enqueueActions(({ context: { remediation, findings, resume, commit }, enqueue }) => {
      if (remediation === null) return;
      const isJudged = commit !== null || resume === 'executing';
      enqueue.emit({ type: 'judged', remediation, open: isJudged ? findings : null });
      enqueue.assign({ remediation: null });
    }),
    noteExecution: assign(({ context }, execution: Execution) => progress.afterExecuting(context, execution)),
    noteExecutorError: assign(({ context }, error: unknown) =>
      progress.afterExecuting(context, executionOf({ kind: 'fault', fault: faultOf(error) })),
    ),
    noteWork: assign(({ context }, result: OutputOf<'capture'>) =>
      result.kind === 'captured'
        ? progress.afterCommitting(context, result)
        : progress.afterLosingWork(context, result.fault),
    ),
    noteExecutorFailure: assign(({ context }) => gateResults.afterFailedExecution(context)),
    noteExecutorFault: assign(({ context }) => {
      const { outcome } = present(context.execution);
      return outcome.kind === 'fault' ? progress.afterFault(context, outcome.fault) : {};
    }),
    beginJudging: assign({ findings: [], resume: 'accepting', isFree: false }),
    noteRegeneration: assign(({ context }, result: OutputOf<'regenerate'>) => {
      if (result.kind === 'made') return { work: result.work, stale: [] };
      if (result.kind === 'fault') return progress.afterFault(context, result.fault);
      if (result.kind === 'interrupted') return {};
      return gateResults.afterGates(context, [findingOf('check', present(context.work).commit, result.failure)]);
    }),
    noteFindings: assign(({ context }, findings: Finding[]) => judgement.afterAsking(context, findings)),
    noteComparison: assign((_, { work, message, edits, comparison }: OutputOf<'compare'>) => ({
      work,
      message,
      edits,
      comparison,
    })),
    noteHooks: assign(({ context }, result: OutputOf<'runHooks'>) => gateResults.afterHooks(context, result)),
    notePreview: assign(({ context }) => questions.afterPassedPreview(context)),
    noteRetest: assign(({ context }, verdict: Verdict) =>
      verdict.kind === 'failed' ? questions.afterFailedRetest(context, verdict.findings) : {},
    ),
    askAgent: assign(({ context, event }) => {
      const findings = questions.findingsToAnswer(context);
      const comments = event.type === 'reject' ? findingsOfComments(context, event) : [];
      return { ...judgement.afterAsking(context, findings), findings: [...findings, ...comments] };
    }),
    noteJudgement: assign(({ context }, opinions: Opinion[]) => questions.afterJudging(context, opinions)),
    showQuestions: assign({ findings: ({ context }) => questions.questionsIn(context) }),
    noteRuling: assign(({ context, event }) => decisions.afterRulingByHand(context, event)),
    waiveQuestion: assign({ waived: ({ context, event }) => [...context.waived, narrow(event, 'waive').finding] }),
    closeQuestions: assign(({ context }) => questions.afterSettling(context)),
    noteVerdict: assign(({ context }, verdict: Verdict) => gateResults.afterVerdict(context, verdict)),
    beginRerun: assign({ doubted: ({ context }) => context.findings.map(({ id }) => id) }),
    endRerun: assign({ doubted: [] }),
    noteRemaking: assign({ isRemade: true }),
    judgeAnew: assign({ isUnjudged: true, doubted: [] }),
    noteAssessment: assign((_, assessment: Assessment) => ({ assessment })),
    noteReview: assign(({ context }, outcome: ReviewOutcome) => gateResults.afterReview(context, outcome)),
    noteSteps: assign(({ context }, { results }: StepsOutcome) => steps.afterSteps(context, results)),
    noteStoppedSteps: assign(({ context }, stopped: Stopped) =>
      stopped?.kind === 'stepped' ? steps.afterSteps(context, stopped.results) : {},
    ),
    noteStepFinding: assign(({ context }) => gateResults.afterGates(context, [steps.findingFromStep(context)])),
    blameStep: assign({ reason: ({ context }) => steps.reasonFromStep(context) }),
    noteApproval: assign({ approved: ({ context }) => present(context.assessment).patch }),
    noteRejection: assign(({ context, event }) =>
      gateResults.afterGates(context, findingsOfRejection(context, narrow(event, 'reject'))),
    ),
    noteOutcome: assign(({ context }, outcome: Stopped) => gateResults.afterOutcome(context, outcome)),
    noteError: assign(({ context }, error: unknown) => progress.afterFault(context, faultOf(error))),

    noteEmptiness: assign(({ context }) => gateResults.afterFindings(context, [gateResults.emptyFinding(context)])),
    blameNoChange: assign({
      reason: ({ context }) =>
        judgement.reasonFromFindings(
          context,
          context.findings[0]?.source === 'empty' ? undefined : 'The last attempt changed nothing',
        ),
    }),
    blameFindings: assign({ reason: ({ context }) => judgement.reasonFromFindings(context) }),
    blameExecutor: assign({ reason: ({ context }) => judgement.reasonFromExecutor(context) }),
    blameFaults: assign({ reason: ({ context }) => judgement.reasonFromFaults(context) }),
    blameFaultsInChecks: assign(({ context }, result: Verdict | OutputOf<'land'> | StepsOutcome) => ({
      reason: judgement.reasonFromFaults(context, result.kind === 'gaveOut' ? result.message : ''),
    })),
    blameMissingVerdict: assign(({ context }, outcome: ReviewOutcome) => ({
      reason: reasonFromAbsence(outcome, context.name),
    })),
    blameRejection: assign(({ context, event }) => {
      const remedy = `ashore retry ${context.name} --note "<what to change>"`;
      return { reason: { kind: 'rejected' as const, message: `rejected by ${narrow(event, 'reject').by}`, remedy } };
    }),
    blameHalt: assign({ reason: ({ context }) => judgement.reasonFromHalt(context, present(context.halt)) }),
    dropWorkingState: assign({
      reason: null,
      start: null,
      execution: null,
      tried: [],
      rounds: [],
      backoff: null,
      turn: null,
      comparison: undefined,
      hooked: undefined,
      tightened: undefined,
      steps: ({ context }) => steps.inBrief(context),
    }),
  },
});
