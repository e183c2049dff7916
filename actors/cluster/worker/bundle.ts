import { mkdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, type Logger } from '@temporalio/worker';
import { replaceFileDurably, textIfThere } from '../../files.js';
import { digest } from '../../names.js';

const pathOf = (name: string) => fileURLToPath(new URL(`../${name}.js`, import.meta.url));

/** Bundles the workflow with the installed SDK. That takes most of a worker's start-up, so it is cached in `folder`. */
export async function workflowBundleIn(folder: string, logger: Logger): Promise<{ code: string }> {
  const { resolve } = createRequire(import.meta.url);
  const manifests = ['worker', 'workflow'].map((name) => resolve(`@temporalio/${name}/package.json`));
  const sources = [pathOf('workflow'), pathOf('protocol'), ...manifests].map((path) => readFileSync(path, 'utf8'));
  const file = join(folder, `${digest(sources)}.js`);
  const kept = textIfThere(file);
  if (kept) return { code: kept };

  const { code } = await bundleWorkflowCode({ workflowsPath: pathOf('workflow'), logger });
  mkdirSync(folder, { recursive: true });
  // Another worker on this machine may be writing it too, so each process writes its own draft.
  await replaceFileDurably(file, code);
  return { code };
}
