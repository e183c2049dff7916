import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { listHistory } from '../../engine/past/history.js';
import type { Run } from '../../engine/run.js';
import { machines } from '../../machines/catalogue.js';
import { machineKinds } from '../../machines/keys.js';
import { Refusal } from '../../plan/refusal.js';
import { outlineOf } from '../charts/outline.js';
import { receiptOnPage } from '../views/receipt.js';
import { Changes } from './changes.js';
import { asJson, assetRoute, type Exchange, htmlPage, type Routes, stream } from './exchange.js';
import type { Feed } from './feed.js';
import { historyOf, shortened } from './history.js';
import { tailsOfRun, tailsOfTask, wholeLog } from './logs.js';
import type { OtherRuns } from './other-runs.js';
import type { Abilities, Detail } from './protocol.js';

/** How the page has an engine started. */
export interface Starter {
  /** As a person would type it. */
  command: string;
  /** Resolves with words for the receipt. */
  start(): Promise<string>;
  /** If a decision starts the engine too, the words that say so. */
  afterDecision?: string;
}

interface Served {
  run: Run;
  repo: string | undefined;
  feed: Feed;
  others: OtherRuns;
  token: string;
  starter?: Starter;
  onVisit(): void;
}

const mostCommandBytes = 2_000_000;

const taskIn = ({ query }: Exchange) => query.get('task') ?? '';

function readingRoutes({ repo, feed: own, others, starter, onVisit }: Served): Routes {
  const changes = new Changes();
  const feedOf = async ({ query }: Exchange) => {
    const run = query.get('run');
    return run === null ? own : others.feedOf(run);
  };
  /** Answers with JSON about the run in the address, with its secrets masked. */
  const reading = (read: (feed: Feed, exchange: Exchange) => unknown) => async (exchange: Exchange) => {
    const feed = await feedOf(exchange);
    return asJson(feed.masked(await read(feed, exchange)));
  };
  return {
    'GET /api/stream': async (exchange) => {
      const feed = await feedOf(exchange);
      onVisit();
      return stream(exchange, (send) => feed.subscribe(send));
    },
    'GET /api/abilities': reading(
      (feed): Abilities =>
        feed === own
          ? { mayDecide: true, start: starter?.command, startsOnDecision: starter?.afterDecision !== undefined }
          : { mayDecide: false },
    ),
    'GET /api/status': reading(({ status }) => status),
    'GET /api/charts': () => asJson(Object.fromEntries(machineKinds.map((kind) => [kind, outlineOf(machines[kind])]))),
    'GET /api/history': reading(() => listHistory({ repo })),
    'GET /api/detail': reading(async ({ details, masked }, exchange): Promise<Detail> => {
      const past = taskIn(exchange) === '' ? undefined : await details.past(taskIn(exchange));
      return {
        story: past?.story ?? null,
        asked: past?.planned?.prompt ?? past?.planned?.run,
        machines: shortened(masked(historyOf(past?.moments() ?? details.ownMoments()))),
      };
    }),
    'GET /api/diff': reading(({ details }, exchange) => changes.of(details, taskIn(exchange))),
    'GET /api/rows': reading(({ details }, { query }) => {
      const [task = '', commit = '', file = '', part = ''] = ['task', 'commit', 'file', 'part'].map(
        (name) => query.get(name) ?? '',
      );
      return changes.part(details, task, commit, Number(file), Number(part));
    }),
    'GET /api/logs': reading((feed, exchange) =>
      taskIn(exchange) === '' ? tailsOfRun(feed) : tailsOfTask(feed, taskIn(exchange)),
    ),
    'GET /api/log': async (exchange) => {
      const feed = await feedOf(exchange);
      // This refuses an unknown task while that can still be said.
      await feed.details.tails(taskIn(exchange), 1, 1);
      const text = wholeLog(feed, taskIn(exchange));
      // The page may be closed before the end.
      await pipeline(text, exchange.response.writeHead(200, { 'content-type': 'text/plain; charset=utf-8' })).catch(
        () => {},
      );
      return undefined;
    },
  };
}

function decidingRoutes({ run, feed, starter }: Served): Routes {
  function requireOwnRun({ query }: Exchange): void {
    if (query.has('run'))
      throw new Refusal('usage', 'Another run can only be read from here.', 'Open its own inspector.');
  }
  return {
    'POST /api/command': async (exchange) => {
      requireOwnRun(exchange);
      if (!(Number(exchange.request.headers['content-length']) <= mostCommandBytes))
        throw new Refusal('usage', 'That command is too long.', 'Shorten its text.');
      // The engine validates every command.
      const receipt = await run.send({ ...Object(await json(exchange.request)), by: 'a person on the inspector page' });
      return asJson(feed.masked({ ...receipt, text: receiptOnPage(receipt, starter?.afterDecision) }));
    },
    'POST /api/start': async (exchange) => {
      requireOwnRun(exchange);
      if (!starter) throw new Refusal('usage', 'This inspector cannot start an engine.', 'Start one: ashore run');
      return asJson({ text: await starter.start() });
    },
  };
}

export const routesOf = (served: Served): Routes => ({
  'GET /': () => htmlPage('page.js', served.token),
  ...assetRoute('page.js', 'text/javascript'),
  ...assetRoute('styles.css', 'text/css'),
  ...readingRoutes(served),
  ...decidingRoutes(served),
});
