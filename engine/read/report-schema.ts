import { z } from 'zod';
import { finding } from '../../machines/finding.js';
import { reason } from '../../machines/values.js';
import { stepPoints } from '../../plan/steps.js';

const task = z.string().describe('The id of a task, or the name of a wave such as wave-1');
const repo = z.string().optional().describe('A name from repos. The home repository has none');
const usage = z.object({
  usd: z.number(),
  tokens: z.number(),
  unpriced: z.number().describe('Agent jobs that reported no price'),
  estimated: z.number().optional().describe("The part of usd that was priced from tokens, or is a subscription's use"),
});
const evidence = z.object({
  command: z.string(),
  tree: z.string(),
  exit: z.number().nullable(),
  ms: z.number().nullable().describe('Null for a regression check, as is its log'),
  log: z.string().nullable(),
});

export const reportSchema = z
  .object({
    name: z.string(),
    branch: z.string(),
    repos: z.array(z.object({ name: z.string(), path: z.string(), branch: z.string() })).optional(),
    state: z
      .enum(['new', 'running', 'interrupted', 'waiting', 'blocked', 'done'])
      .describe('The verdict on the whole plan'),
    reason: reason.optional().describe('Why the run itself cannot go on'),
    counts: z.object({
      tasks: z.number(),
      landed: z.number(),
      blocked: z.number(),
      waiting: z.number(),
      skipped: z.number(),
      reverted: z.number().describe('Reverted and then skipped. Until then a reverted task counts as blocked'),
      unfinished: z.number(),
    }),
    finalChecks: z.array(evidence.extend({ repo })).describe('What passed on the final tip, if the run is done'),
    landed: z.array(
      z.object({
        task,
        title: z.string(),
        repo,
        commit: z.string(),
        attempts: z.number(),
        summary: z.string().optional(),
        checked: z.boolean().describe('False if no check and no review judged it'),
        evidence: z.array(evidence),
        regressionChecks: z.number().optional().describe('How many checks of other tasks passed besides'),
      }),
    ),
    blocked: z.array(z.object({ task, title: z.string(), attempts: z.number(), reason, findings: z.array(finding) })),
    waiting: z.array(z.object({ task, title: z.string(), kind: z.string(), message: z.string(), remedy: z.string() })),
    pullRequests: z.array(
      z.object({
        task,
        state: z.enum(['preparing', 'open', 'waiting', 'merged']),
        url: z.string().nullable(),
        checked: z.object({ commit: z.string(), tree: z.string() }).nullable().describe('What was last pushed'),
        merge: z.object({ commit: z.string(), tree: z.string(), isChecked: z.boolean() }).nullable(),
      }),
    ),
    skipped: z.array(z.object({ task, title: z.string() })),
    reverted: z.array(
      z.object({
        task,
        title: z.string(),
        landed: z.string().describe('The commit that was undone'),
        commit: z.string().describe('The commit that undid it'),
        remedy: z.string().optional().describe('What to type, while the run waits for a decision on it'),
      }),
    ),
    decisions: z.array(
      z.object({
        task,
        decision: z.string().describe('The command, such as answer, approve or revert'),
        by: z.string(),
        at: z.string(),
        detail: z.string(),
        question: z.string().optional(),
      }),
    ),
    checkEdits: z
      .array(z.object({ task, edits: z.array(z.string()), allowed: z.array(z.string()) }))
      .describe("Landed edits to tests, to the checks' scripts and settings, and to CI, and who allowed what"),
    leftOut: z.array(z.object({ task, path: z.string() })).describe('Debris that was left out of a commit'),
    assumptions: z.array(z.object({ task, text: z.string() })),
    knownIssues: z.array(finding.extend({ task })),
    notChecked: z.array(
      z.object({
        task,
        kind: z.enum(['no-check', 'unverified', 'not-cross-checked', 'no-critic', 'waived', 'approved', 'retired']),
        detail: z.string(),
      }),
    ),
    flaky: z.array(z.object({ task, command: z.string() })),
    reviews: z.array(
      z.object({
        task,
        cycle: z.number(),
        commit: z.string(),
        outcome: z.enum(['passed', 'failed', 'noVerdict', 'gaveOut', 'stopped']),
        isCrossChecked: z.boolean(),
        panel: z.array(z.object({ seat: z.string(), verdict: z.enum(['pass', 'fail']).nullable() })),
        findings: z.array(
          z.object({
            id: z.string(),
            severity: finding.shape.severity,
            title: z.string(),
            by: z.array(z.string()).describe('Who raised it'),
            notBy: z.array(z.string()).describe('Who answered and did not'),
            refutation: z.string().optional(),
          }),
        ),
      }),
    ),
    steps: z
      .array(
        z.object({
          task,
          step: z.string(),
          at: z.enum(stepPoints),
          outcome: z.enum(['passed', 'failed', 'waived', 'stopped']),
          commit: z.string(),
          summary: z.string().describe('What it said, or why it failed'),
        }),
      )
      .describe("Each run of one of the plan's own steps"),
    escalations: z.array(z.object({ task, attempt: z.number(), agent: z.string(), by: z.string() })),
    time: z.object({
      startedAt: z.string().nullable(),
      endedAt: z.string().nullable(),
      ms: z.number().describe('From the first record to the last, pauses included'),
      tasks: z.array(z.object({ task, ms: z.number() })),
    }),
    usage,
    spend: z.array(usage.extend({ task, role: z.string(), model: z.string() })),
    warnings: z.array(z.string()),
  })
  .meta({ title: 'The report of an ashore run' });

export type Report = z.infer<typeof reportSchema>;
