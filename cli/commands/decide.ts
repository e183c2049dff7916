import type { Run } from '../../engine/run.js';
import type { Context } from '../context.js';
import { receiptView } from '../views/receipt.js';

export async function decide(context: Context, decision: Parameters<Run['send']>[0]): Promise<void> {
  const run = await context.openWithWarnings();
  context.printResult(await run.send(decision), receiptView);
}
