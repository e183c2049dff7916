import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Extractor, ExtractorConfig } from '@microsoft/api-extractor';
import { ts, typeWriter } from './api-types.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const scratch = `${root}dist/.api`;
const compilerOptions = { module: 'NodeNext', target: 'ES2023', types: ['node'], strict: true, skipLibCheck: true };

const manifest = JSON.parse(readFileSync(`${root}package.json`, 'utf8'));
const entries = Object.entries(manifest.exports)
  .filter(([, { types }]) => types)
  .map(([path, target], index) => ({
    title: manifest.name + path.slice(1),
    from: `../../${target.default}`,
    space: `__entry${index}`,
  }));

/** The declarations of every entry point, and of every type that they reach. The first has first choice of names. */
function extract() {
  const entry = `${scratch}/entry.d.ts`;
  const spaces = entries.map(({ from, space }) => `import * as ${space} from '${from}'; export { ${space} };`);
  writeFileSync(entry, [`export * from '${entries[0].from}';`, ...spaces].join('\n'));
  const folders = { reportFolder: scratch, reportTempFolder: `${scratch}/draft` };
  const config = ExtractorConfig.prepare({
    packageJsonFullPath: `${root}package.json`,
    configObject: {
      projectFolder: root,
      mainEntryPointFilePath: entry,
      compiler: { overrideTsconfig: { compilerOptions, files: [entry] } },
      apiReport: { enabled: true, reportFileName: 'all', includeForgottenExports: true, ...folders },
      newlineKind: 'lf',
    },
  });
  Extractor.invoke(config, { localBuild: true, messageCallback: (message) => (message.handled = true) });
  return /```ts\n(.*)```/s.exec(readFileSync(`${scratch}/all.api.md`, 'utf8'))[1].replace(/^ *\/\/.*\n/gm, '');
}

/** XState's type for a machine has fifteen parameters with no names. This names those that a user meets. */
const machineParts = `
  import type * as __x from 'xstate';
  type __Parts<M> = M extends __x.StateMachine<infer Context, infer Event, any, infer Actor, infer Action, infer Guard,
    infer Delay, infer Value, infer Tag, infer Input, infer Output, any, any, any, any> ? {
      input: Input; context: Context; events: Event; output: Output; states: Value; tags: Tag; delays: Delay;
      actors: { [A in Actor as A['src']]: { input: __x.InputFrom<A['logic']>; output: __x.OutputFrom<A['logic']> } };
      actions: Action['type']; guards: Guard['type'];
    } : never;`;

function compile(text) {
  const path = `${scratch}/all.d.ts`;
  const machines = [...text.matchAll(/^(?:export )?const (\w+): StateMachine</gm)].map(([, name]) => name);
  writeFileSync(
    path,
    [text, machineParts, ...machines.map((name) => `type __${name} = __Parts<typeof ${name}>;`)].join('\n'),
  );
  const program = ts.createProgram([path], ts.convertCompilerOptionsFromJson(compilerOptions, root).options);
  return { checker: program.getTypeChecker(), file: program.getSourceFile(path) };
}

/** A mapped type that would be longer than this reads better as its rule, beside the type that it maps. */
const longestMapping = 8000;

const nameOf = (statement) => (statement.name ?? statement.declarationList?.declarations[0].name)?.text;

/** Each declaration by name, with the fields in place of every type that is computed from others. */
function declarationsIn(checker, file, exported) {
  const { write, spell } = typeWriter(checker, file, exported);
  const typeNamed = (name) => {
    const found = file.statements.find((statement) => nameOf(statement) === name);
    return found && checker.getTypeAtLocation(found.name);
  };
  const has = (node, test) => test(node) || Boolean(ts.forEachChild(node, (child) => has(child, test)));
  const symbolOf = (node) => ts.isTypeReferenceNode(node) && checker.getSymbolAtLocation(node.typeName);
  const isOpen = (node) =>
    has(node, (inner) => {
      const [declaration] = symbolOf(inner)?.declarations ?? [];
      return (
        declaration &&
        ts.isTypeParameterDeclaration(declaration) &&
        (declaration.pos < node.pos || declaration.end > node.end)
      );
    });

  function isComputed(node) {
    if (ts.isIndexedAccessTypeNode(node) || ts.isMappedTypeNode(node) || ts.isConditionalTypeNode(node)) return true;
    if (!symbolOf(node) || !node.typeArguments || /^(Record|Readonly)$/.test(node.typeName.text)) return false;
    return node.typeName.getText().startsWith('z.') || Boolean(symbolOf(node).flags & ts.SymbolFlags.TypeAlias);
  }

  function textOf(node) {
    const variable = ts.isVariableDeclaration(node.parent) && node.parent.type === node && node.parent.name.text;
    const parts = variable && typeNamed(`__${variable}`);
    if (parts) return `StateMachine<${spell(parts)}>`;
    // The declarations repeat a machine's whole type in a table of machines.
    const listed = ts.isPropertySignature(node) && node.type?.typeName?.text === 'StateMachine' && node.name.text;
    if (listed && typeNamed(`__${listed}Machine`)) return `${listed}: typeof ${listed}Machine;`;
    if (variable && /^z\./.test(node.getText())) {
      const output = checker.getTypeAtLocation(node).getProperty('_output');
      return `ZodType<${write(checker.getTypeOfSymbol(output))}>`;
    }
    if (isComputed(node) && !isOpen(node)) {
      const type = checker.getTypeAtLocation(node);
      const [text, own] = [write(type), ts.isTypeAliasDeclaration(node.parent) && node.parent.name.text];
      const spelt = own && (text === own || exported.has(own)) ? spell(type) : `(${text})`;
      if (spelt.length < longestMapping || !ts.isMappedTypeNode(node)) return spelt;
    }
    let [text, at] = ['', node.getStart()];
    ts.forEachChild(node, (child) => {
      text += file.text.slice(at, child.getStart()) + textOf(child);
      at = child.end;
    });
    return text + file.text.slice(at, node.end);
  }

  const declarations = new Map();
  for (const statement of file.statements) {
    const name = nameOf(statement);
    if (!name || name.startsWith('__')) continue;
    const overloads = declarations.get(name) ?? (() => '');
    declarations.set(name, () => `${overloads()}${textOf(statement).replace(/^(export )?(declare )?/, 'declare ')}\n`);
  }
  return declarations;
}

function block(texts) {
  const biome = [`${root}node_modules/.bin/biome`, ['format', '--stdin-file-path=api.d.ts']];
  const formatted = execFileSync(...biome, { cwd: root, input: texts.join('\n'), encoding: 'utf8' });
  return `\`\`\`ts\n${formatted.replace(/^declare /gm, '')}\`\`\`\n`;
}

function apiReport() {
  const { checker, file } = compile(extract());
  const exportsOf = ({ space }) =>
    file.statements
      .find((statement) => nameOf(statement) === space)
      .body.statements[0].exportClause.elements.map(({ name, propertyName = name }) => ({
        name: name.text,
        local: propertyName.text,
      }))
      .sort((a, b) => a.name.localeCompare(b.name, 'en'));
  const declarations = declarationsIn(checker, file, new Set(entries.flatMap(exportsOf).map(({ local }) => local)));

  const shown = new Map();
  const sections = entries.flatMap((entry) => {
    const again = exportsOf(entry).filter(({ local }) => shown.has(local));
    const texts = exportsOf(entry).flatMap(({ name, local }) => {
      if (shown.has(local)) return [];
      shown.set(local, declarations.get(local)());
      return `${name === local ? '' : `// Exported as ${name}.\n`}${shown.get(local)}`;
    });
    const also = again.length > 0 ? [`From above: ${again.map(({ name }) => `\`${name}\``).join(', ')}.\n`] : [];
    return [`## \`${entry.title}\`\n`, ...also, ...(texts.length > 0 ? [block(texts)] : [])];
  });

  const reached = [];
  for (const text of shown.values()) {
    for (const [, value, type] of text.replace(/"[^"\n]*"|'[^'\n]*'/g, '').matchAll(/typeof (\w+)|\b([A-Z]\w*)/g)) {
      const name = value ?? type;
      if (declarations.has(name) && !shown.has(name)) reached.push(name) && shown.set(name, declarations.get(name)());
    }
  }
  return [
    '# API report\n',
    '`npm run generate` writes this page from the built declarations, and `npm run test:package` fails while it is stale.',
    'A type that XState or zod infers is spelt out, and a machine is shown by its parts. A suffix such as `_2` tells apart',
    'types with one name. [Embed the library](../guides/embed-the-library.md) is the guide.\n',
    ...sections,
    '## Not exported\n',
    'The types above refer to these.\n',
    block(reached.sort((a, b) => a.localeCompare(b, 'en')).map((name) => shown.get(name))),
  ].join('\n');
}

mkdirSync(scratch, { recursive: true });
try {
  if (process.argv.includes('--print')) process.stdout.write(apiReport());
  else writeFileSync(`${root}docs/reference/api.md`, apiReport());
} finally {
  rmSync(scratch, { recursive: true });
}
