import { isAbsolute, relative } from 'node:path';
import { z } from 'zod';
import type { Transcript } from './adapter.js';

const verbs: [RegExp, string][] = [
  [/^(bash|run_shell_command)$/i, 'running'],
  [/^(write|write_file|edit|multiedit|notebookedit|replace|apply_patch)$/i, 'editing'],
  [/^(read|read_file|ls|list|list_directory)$/i, 'reading'],
  [/^(grep|grep_search|glob|find|websearch|google_web_search)$/i, 'searching for'],
];

const text = z.string().optional().catch(undefined);
const parameters = z
  .object({ command: text, pattern: text, query: text, file_path: text, filePath: text, dir_path: text, path: text })
  .catch({});

function relativePath(path: string | undefined, cwd: string | undefined): string | undefined {
  const inside = path && cwd && isAbsolute(path) && relative(cwd, path);
  return inside && !inside.startsWith('..') ? inside : path;
}

function describeCall(tool: string, input: unknown, cwd: string | undefined): string {
  const { command, pattern, query, file_path, filePath, dir_path, path } = parameters.parse(input);
  const verb = verbs.find(([names]) => names.test(tool))?.[1];
  const object = command ?? pattern ?? query ?? relativePath(file_path ?? filePath ?? dir_path ?? path, cwd);
  if (!verb || !object) return `using ${tool}`;
  const line = object.slice(0, 1000).trim().replace(/\s+/g, ' ');
  return `${verb} ${line.length > 100 ? `${line.slice(0, 99)}…` : line}`;
}

export class ToolCalls {
  /** Paths inside this folder are shown relative to it. */
  cwd: string | undefined;
  readonly #open = new Map<string, string>();

  constructor(private readonly transcript: Transcript) {}

  begin(id: string, tool: string, input: unknown): string {
    const activity = describeCall(tool, input, this.cwd);
    this.#open.set(id, activity);
    this.transcript.activity = activity;
    this.transcript.isInTool = true;
    return activity;
  }

  finish(id: string): void {
    this.#open.delete(id);
    this.transcript.activity = [...this.#open.values()].at(-1) ?? this.transcript.activity;
    this.transcript.isInTool = this.#open.size > 0;
  }
}
