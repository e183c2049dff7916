import type { Language } from '../language.js';
import { blockComment, HASH_COMMENT, type Literal, quoted, rawString, shortString } from '../literals.js';

const CLOSERS: Record<string, string> = { '(': ')', '[': ']', '{': '}' };
const HEREDOC: Literal = {
  kind: 'string',
  opens: /<<[~-]["']?[A-Za-z_]\w*["']?|<<["']?[A-Z_]{2,}["']?/,
  end(text, from, opener) {
    const terminator = new RegExp(`^[ \\t]*${opener.replace(/\W/g, '')}$`, 'gm');
    terminator.lastIndex = from;
    return terminator.test(text) ? terminator.lastIndex : text.length;
  },
};
const literals = [
  HASH_COMMENT,
  blockComment(/^=begin\b/, '\n=end'),
  HEREDOC,
  rawString(/%[qQwWir][([{]/, (opener) => CLOSERS[opener.slice(-1)] ?? ''),
  shortString(/\/(?<=(?:[(,=~]|match|when) ?\/)(?:\\.|[^/\\\n]){1,300}\//),
  quoted(/(?<![$?])["']/, 'line'),
];

export const ruby: Language = {
  files: /^(?=.*\.rb$)(?:.*\/)?(?:(?:tests?|spec)\/|(?:test|spec)_)|_(?:test|spec)\.rb$/,
  discovered: /_(?:test|spec)\.rb$|(?:^|\/)(?:test|spec)_[^/]*$/,
  scripts: /./,
  literals,
  blocks: 'indentation',
  declares: {
    suite: /(?<![\w.:@])(?:(?:RSpec\.)?[xf]?(?:describe|context|feature)(?=[ (][ "A-Z:])|class (?<name>[\w:]+))/g,
    test: /(?<![\w.:@])(?:[xf]?(?:it|specify|example|scenario|test|its)(?=[ (] ?["{]| do\b|\(:)|def (?<name>test_\w*))/g,
    helper: /\bdef (?!setup\b)(?<name>\w+)/g,
  },
  body: /\bdo\b|\{|\n/,
  leading: {},
  enclosed: {
    disabled:
      /(?<![\w.:@])x(?:it|specify|example|scenario|describe|context|feature)\b|:(?:skip|pending)(?= do\b)|\b(?:skip|pending): (?:true|" *")(?= do\b)/g,
    conditional:
      /(?<=^[ \t]{0,80}|(?:\bdo|[{;]) )(?:skip|pending|omit)(?=[ \t]*$| *[("}]| (?:if|unless)\b)|, (?:if|unless): [^\n]{1,100} do$/gm,
    focused:
      /(?<![\w.:@])f(?:it|specify|example|scenario|describe|context)(?=[ (]["A-Z{])|:focus(?= do\b)|\bfocus: true(?= do\b)|^[ \t]*focus$/gm,
    table: /\.each\w*/g,
  },
  assertion:
    /(?<![\w.:@])(?:(?:assert|refute)\w* ?|expect(?=\(| ?\{| do\b)|is_expected|should(?:_not)?\b|flunk\b)|\.(?:must_|wont_|should)\w*/g,
  failure: /^(?:\.|flunk|should|is_expected|assert[ (]false\b|(?:assert|refute)_(?!equal|nil|same))/,
  unreachable: /(?<=^[ \t]{0,80})(?:if false|unless true)\b/gm,
  handlers: {
    tries: /\b(?:begin|do|def)\b/g,
    header: /^[ \t]*rescue\b.*/,
    // A failed assertion is not a StandardError, so a bare `rescue` lets it through.
    catches:
      /(?<![\w:])(?:::)?(?:Exception|Mini[tT]est::Assertion|RSpec::Expectations::ExpectationNotMetError)\b(?!.*(?:;|\bthen\b))/,
    quiet:
      /^(?:nil|next|return|(?:puts|pp?|print|warn|(?:Rails\.)?logger\.\w+)(?:\(| (?!.*\b(?:raise|fail|retry)\b).*))$/,
  },
};
