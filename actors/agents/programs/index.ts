import type { Program } from '../../../plan/agents.js';
import type { Adapter } from './adapter.js';
import { claude } from './claude.js';
import { codex } from './codex.js';
import { gemini } from './gemini.js';
import { opencode } from './opencode.js';
import { pi } from './pi.js';

export const adapters: Record<Program, Adapter> = { claude, codex, gemini, opencode, pi };
