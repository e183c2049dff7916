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

/** The command, pattern or path that a tool's input names. */
export function objectOf(input: unknown, cwd: string | undefined): string | undefined {
  const { command, pattern, query, file_path, filePath, dir_path, path } = parameters.parse(input);
  return command ?? pattern ?? query ?? relativePath(file_path ?? filePath ?? dir_path ?? path, cwd);
}

export function shortLine(text: string): string {
  const line = text.slice(0, 1000).trim().replace(/\s+/g, ' ');
  return line.length > 100 ? `${line.slice(0, 99)}…` : line;
}

function describeCall(tool: string, input: unknown, cwd: string | undefined): string {
  const verb = verbs.find(([names]) => names.test(tool))?.[1];
  const object = objectOf(input, cwd);
  return verb && object ? `${verb} ${shortLine(object)}` : `using ${tool}`;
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
