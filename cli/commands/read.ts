import { type Context, write } from '../context.js';
import { colors, isInteractive, plain, plainJson } from '../text.js';
import { eventLine, jobHeading } from '../views/events.js';
import { statusView } from '../views/status.js';

export async function status(context: Context): Promise<void> {
  const run = await context.open();
  context.printResult(await run.status(), statusView);
}

export async function why(context: Context, task: string): Promise<void> {
  const [story, { storyView }] = await Promise.all([
    (await context.openWithWarnings()).why(task),
    import('../views/story.js'),
  ]);
  context.printResult(story, storyView);
}

export async function diff(context: Context, task: string): Promise<void> {
  const found = await (await context.open()).diff(task);
  if (context.json) return context.printResult(found);
  if (!found.commit) process.stderr.write(`${task} has no work yet.\n`);
  // In a pipe the diff stays exact, so that it can be applied.
  if (!isInteractive(process.stdout)) return write(found.diff);
  await write(plain(found.diff).replace(/^[+-].*/gm, (line) => (line[0] === '+' ? colors.green : colors.red)(line)));
}

export async function events(context: Context, { follow }: { follow?: boolean }): Promise<void> {
  for await (const event of (await context.openWithWarnings()).events({ follow })) {
    await write(`${context.json ? plainJson(event) : eventLine(event, event.machine)}\n`);
  }
}

export async function logs(context: Context, task: string, { follow }: { follow?: boolean }): Promise<void> {
  const chunks = (await context.open()).logs(task, { follow });
  let current: string | undefined;
  let atLineStart = true;
  // The JSON is streamed too, because a log can exceed the largest string.
  const opening = `{"task":${plainJson(task)},"jobs":[`;
  for await (const chunk of chunks) {
    if (chunk.job.job !== current) {
      const asJson = `${current === undefined ? opening : '"},'}${plainJson(chunk.job).slice(0, -1)},"output":"`;
      await write(context.json ? asJson : `${atLineStart ? '' : '\n'}${colors.bold(jobHeading(chunk.job))}\n`);
      [current, atLineStart] = [chunk.job.job, true];
    }
    await write(context.json ? plainJson(chunk.text).slice(1, -1) : plain(chunk.text));
    if (chunk.text) atLineStart = chunk.text.endsWith('\n');
  }
  if (context.json) await write(current === undefined ? `${opening}]}\n` : '"}]}\n');
  else if (current === undefined) process.stderr.write(`${task} has run no job yet.\n`);
  else if (!atLineStart) await write('\n');
}
