import { Composer, CST, type Document, Lexer, type LineCounter, Parser, YAMLParseError } from 'yaml';
import { limits } from '../limits.js';

/** Besides collections, the parser's stack holds the document and the current scalar. */
const slack = 4;
const mostErrors = 20;

/** Names a limit that is certainly exceeded by now. Exact counts are made later, on the tree. */
function exceededLimit({ stack }: Parser, tokens: number, aliases: number): string | undefined {
  if (stack.length > limits.nesting + slack) return `nested deeper than the limit of ${limits.nesting}`;
  if (aliases > limits.aliases) return `more aliases than the limit of ${limits.aliases}`;
  if (tokens > limits.tokens) return `more words, spaces and marks than the limit of ${limits.tokens}`;
  const top = stack.at(-1);
  const isTooLong = top && 'items' in top && top.items.length > limits.tasks + slack;
  return isTooLong ? `more tasks, or entries of one list, than the limit of ${limits.tasks}` : undefined;
}

/**
 * Parses YAML, and throws as soon as it passes a limit. The library builds its whole tree first, at some hundred
 * bytes a token, so a file well within the limit on size could use up the heap before anything was counted.
 */
export function parseBounded(
  source: string,
  lineCounter: LineCounter,
  refusalAt: (offset: number, message: string) => Error,
): Document.Parsed {
  function* tokensOf(): Generator<CST.Token> {
    const parser = new Parser(lineCounter.addNewLine);
    let [tokens, aliases, errors] = [0, 0, 0];
    let last = '';
    lineCounter.addNewLine(0);
    for (const lexeme of new Lexer().lex(source)) {
      for (const token of parser.next(lexeme)) {
        yield token;
        if (token.type === 'error' && ++errors === mostErrors) return;
      }
      if (lexeme.startsWith('*') && last !== CST.SCALAR) aliases++;
      last = lexeme;
      const excess = exceededLimit(parser, ++tokens, aliases);
      if (excess) throw refusalAt(parser.offset, excess);
    }
    yield* parser.end();
  }

  // The library's duplicate key check is quadratic, and treats 1.1 and 1.10 as equal.
  const [document, second] = new Composer({ uniqueKeys: false }).compose(tokensOf(), true, source.length);
  if (!document) throw new Error('The YAML library gave no document, although one was forced.');
  if (second) {
    const [from, to] = second.range;
    document.errors.push(new YAMLParseError([from, to], 'MULTIPLE_DOCS', 'Source contains multiple documents'));
  }
  return document;
}
