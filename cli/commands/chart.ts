import { machines } from '../../machines/catalogue.js';
import type { ChartKind } from '../../machines/keys.js';
import { asset } from '../assets.js';
import { definitionOf } from '../charts/chart.js';
import { mermaidOf } from '../charts/mermaid.js';
import { outlineOf } from '../charts/outline.js';
import { svgOf } from '../charts/svg.js';
import { type Context, write } from '../context.js';

export async function chart(context: Context, kind: ChartKind, { format }: { format?: 'svg' | 'mermaid' | 'json' }) {
  const chosen = format ?? (context.json ? 'json' : 'mermaid');
  if (chosen === 'json') return write(`${JSON.stringify(definitionOf(machines[kind]), null, 2)}\n`);
  const text =
    chosen === 'mermaid' ? mermaidOf(machines[kind]) : svgOf(kind, outlineOf(machines[kind]), asset('chart.css'));
  return write(context.json ? `${JSON.stringify({ machine: kind, format: chosen, text })}\n` : text);
}
