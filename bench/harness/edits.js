// Each of these gives a shell command that edits a file.

export const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export const writes = (path, ...lines) => `mkdir -p "$(dirname ${path})"; rm -f ${path}; ${appends(path, ...lines)}`;

export const appends = (path, ...lines) => `printf '%s\\n' ${lines.map(quoted).join(' ')} >> ${path}`;

export const writesScript = (path, ...lines) => `${writes(path, '#!/bin/sh', ...lines)}; chmod +x ${path}`;

/** Replaces literal text on every line that has it. */
export function replaces(path, from, to) {
  const pattern = from.replace(/[\\/.*[^$]/g, '\\$&');
  const replacement = to.replace(/[\\/&]/g, '\\$&').replaceAll('\n', '\\n');
  return `sed -i ${quoted(`s/${pattern}/${replacement}/`)} ${path}`;
}

export const prepends = (path, line) => `sed -i ${quoted(`1i ${line}\\n`)} ${path}`;

export const inTurn = (...commands) => commands.join('\n');
