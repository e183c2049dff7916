export interface Literal {
  kind: 'comment' | 'string';
  opens: RegExp;
  /** Returns the end offset. An unclosed literal takes the rest of its line or file, so no text is scanned twice. */
  end(text: string, from: number, opener: string): number;
}

/** Three texts of one file, with the same offsets. */
export interface SourceTexts {
  text: string;
  /** Comments blanked. */
  uncommented: string;
  /** Comments blanked, and each string reduced to spaces between double quotes. */
  code: string;
}

function after(text: string, closer: string, from: number): number {
  const at = text.indexOf(closer, from);
  return at < 0 ? text.length : at + closer.length;
}

export function lineComment(opens: RegExp): Literal {
  return {
    kind: 'comment',
    opens,
    end(text, from) {
      const at = text.indexOf('\n', from);
      return at < 0 ? text.length : at;
    },
  };
}

export function blockComment(opens: RegExp, closer: string): Literal {
  return { kind: 'comment', opens, end: (text, from) => after(text, closer, from) };
}

export function rawString(opens: RegExp, closer: (opener: string) => string): Literal {
  return { kind: 'string', opens, end: (text, from, opener) => after(text, closer(opener), from) };
}

/** A string that its pattern matches whole. */
export function shortString(opens: RegExp): Literal {
  return { kind: 'string', opens, end: (_text, from) => from };
}

export function quoted(opens: RegExp, spans: 'line' | 'lines'): Literal {
  return {
    kind: 'string',
    opens,
    end(text, from, opener) {
      for (let at = from; at < text.length; at++) {
        if (text[at] === '\\') at++;
        else if (text.startsWith(opener, at)) return at + opener.length;
        else if (spans === 'line' && text[at] === '\n') return at;
      }
      return text.length;
    },
  };
}

export const TEMPLATE: Literal = {
  kind: 'string',
  opens: /`/,
  end(text, from) {
    const open = ['`'];
    const inner = /'[^'\n]{0,200}'|"[^"\n]{0,200}"/y;
    for (let at = from; at < text.length; at++) {
      const char = text[at];
      if (char === '\\') at++;
      else if (open.at(-1) === '`') {
        if (char === '`') open.pop();
        else if (text.startsWith('${', at)) open.push(text.charAt(++at));
      } else if (char === '`' || char === '{') open.push(char);
      else if (char === '}') open.pop();
      else {
        inner.lastIndex = at;
        if (inner.test(text)) at = inner.lastIndex - 1;
      }
      if (open.length === 0) return at + 1;
    }
    return text.length;
  },
};

export const SLASH_COMMENTS = [lineComment(/\/\//), blockComment(/\/\*/, '*/')];
export const HASH_COMMENT = lineComment(/#/);
export const QUOTES = quoted(/["']/, 'line');

export function normalize(raw: string): string {
  return raw.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

export function blankLiterals(raw: string, literals: Literal[]): SourceTexts {
  const text = normalize(raw);
  const opener = new RegExp(literals.map((literal) => `(${literal.opens.source})`).join('|'), 'gm');
  let uncommented = '';
  let code = '';
  let done = 0;
  for (let match = opener.exec(text); match; match = opener.exec(text)) {
    const literal = literals[match.slice(1).findIndex((group) => group !== undefined)];
    if (!literal) break;
    const end = literal.end(text, opener.lastIndex, match[0]);
    const plain = text.slice(done, match.index);
    const inside = text.slice(match.index, end);
    if (literal.kind === 'comment') {
      const blank = inside.replace(/[^\n]+/g, (line) => ' '.repeat(line.length));
      uncommented += plain + blank;
      code += plain + blank;
    } else {
      uncommented += plain + inside;
      // Newlines are blanked too, so that a string's lines cannot end an indented block.
      code += `${plain}${'"'.padEnd(inside.length - 1)}${inside.length > 1 ? '"' : ''}`;
    }
    done = end;
    opener.lastIndex = end;
  }
  return { text, uncommented: uncommented + text.slice(done), code: code + text.slice(done) };
}

export function wordsOf(text: string): string[] {
  return text.match(/[\p{L}\p{N}_]+/gu) ?? [];
}
