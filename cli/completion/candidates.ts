import type { Argument, Command, Option } from 'commander';

export interface Candidate {
  word: string;
  about?: string;
}

/** A value that commander cannot list, named after its placeholder: `task` for `<task>`. */
export interface Placeholder {
  name: string;
  /** The options and the arguments that come before it. */
  options: Map<string, string>;
  args: string[];
}

interface Wanted {
  candidates: Candidate[];
  placeholder?: Placeholder;
  /** What stays in front of the value: `--until=`. */
  prefix: string;
}

/** What may replace the current word, according to the commander definitions. */
export function wantedAfter(program: Command, before: string[], current: string): Wanted {
  const help = program.createHelp();
  let command = program;
  const offered = () => [...help.visibleOptions(command), ...(command === program ? [] : program.options)];
  const optionOf = (flag = '') => offered().find(({ short, long }) => flag === short || flag === long);
  const options = new Map<string, string>();
  const args: string[] = [];
  let open: Option | undefined;
  let isLiteral = false;

  for (const word of before) {
    if (open) {
      options.set(open.attributeName(), word);
      open = undefined;
    } else if (word === '--') isLiteral = true;
    else if (word.startsWith('-') && !isLiteral) {
      const [, flag = word, value] = /^(--[^=]+)=(.*)$/s.exec(word) ?? /^(-[^-])(.+)$/s.exec(word) ?? [];
      const option = optionOf(flag);
      if (option && value !== undefined) options.set(option.attributeName(), value);
      else if (option?.required) open = option;
    } else {
      const inner = args.length === 0 && command.commands.find((each) => each.name() === word);
      if (inner) command = inner;
      else args.push(word);
    }
  }

  const valueFor = (place: Argument | Option, name: string, prefix = ''): Wanted =>
    place.argChoices
      ? { prefix, candidates: place.argChoices.map((word) => ({ word })) }
      : { prefix, candidates: [], placeholder: { name, options, args } };
  const attached = isLiteral ? undefined : /^(--[^=]+)=/.exec(current);
  const option = open ?? optionOf(attached?.[1]);
  if (option) return valueFor(option, /[<[]([\w-]+)/.exec(option.flags)?.[1] ?? '', open ? '' : attached?.[0]);

  const listing = (candidates: Candidate[]) => ({ prefix: '', candidates });
  if (current.startsWith('-') && !isLiteral) {
    const flagsOf = ({ short, long, description: about }: Option) =>
      [short, long].flatMap((word) => (word ? { word, about } : []));
    return listing(offered().flatMap(flagsOf));
  }
  if (command.commands.length > 0 && (args.length === 0 || args.join() === 'help'))
    return listing(help.visibleCommands(command).map((each) => ({ word: each.name(), about: each.description() })));
  const last = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[args.length] ?? (last?.variadic ? last : undefined);
  return argument ? valueFor(argument, argument.name()) : listing([]);
}
