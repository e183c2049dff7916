import { createRequire } from 'node:module';

// The project's own compiler has no JavaScript API, so this is the one that API Extractor brings.
export const ts = createRequire(import.meta.resolve('@microsoft/api-extractor'))('typescript');

const { TypeFlags, ObjectFlags, SymbolFlags } = ts;

/** A shape that is shorter than this may equal a named type by chance, so it is spelt out. */
const shortestNamed = 60;

/**
 * Spells out the types of one source file. Fields and members of unions are sorted, because their order in an inferred
 * type can change when nothing else has.
 */
export function typeWriter(checker, file, preferredNames) {
  const declared = file.statements
    .filter((node) => (ts.isTypeAliasDeclaration(node) || ts.isInterfaceDeclaration(node)) && !node.typeParameters)
    .map((node) => ({ name: node.name.text, type: checker.getTypeAtLocation(node.name) }))
    .filter(
      ({ name, type }) => !name.startsWith('__') && type.flags & (TypeFlags.Object | TypeFlags.UnionOrIntersection),
    )
    .sort((a, b) => preferredNames.has(a.name) - preferredNames.has(b.name));
  const names = new Map(declared.map(({ name, type }) => [type, name]));
  const homeOf = (symbol) => symbol?.declarations?.[0]?.getSourceFile();
  const isLibrary = (symbol) => homeOf(symbol) && homeOf(symbol) !== file && !symbol.name.startsWith('__');
  const plain = (type) => checker.typeToString(type, undefined, ts.TypeFormatFlags.NoTruncation);
  const applied = (name, args, write) =>
    args?.length > 0
      ? `${name}<${args
          .map(write)
          .join(', ')
          .replace(/(, any)+$/, '')}>`
      : name;

  function union(members, write) {
    const texts = new Set(
      members.map((member) => write(member)).map((text) => (text.startsWith('(') ? `(${text})` : text)),
    );
    if (texts.has('true') && texts.has('false')) texts.add('boolean').delete('true') && texts.delete('false');
    if (texts.has('{  }') && texts.has('null') && texts.has('undefined')) return 'unknown';
    const isEmpty = (text) => text === 'null' || text === 'undefined';
    return [...texts].sort((a, b) => isEmpty(a) - isEmpty(b) || (a < b ? -1 : 1)).join(' | ') || 'never';
  }

  /** The type of what may be left out, without its `undefined`. */
  function given(type, write) {
    const members = type.isUnion() && type.types.filter(({ flags }) => !(flags & TypeFlags.Undefined));
    if (!members) return write(type);
    return members.some(({ flags }) => flags & (TypeFlags.Null | TypeFlags.Void))
      ? union(members, write)
      : write(checker.getNonNullableType(type));
  }

  function signature(call, write) {
    const parameters = call.parameters.map((symbol) => {
      const [node, type] = [symbol.valueDeclaration, checker.getTypeOfSymbol(symbol)];
      const name = `${node?.dotDotDotToken ? '...' : ''}${symbol.name.replace(/^__\d+$/, 'given')}`;
      return node?.questionToken ? `${name}?: ${given(type, write)}` : `${name}: ${write(type)}`;
    });
    return `(${parameters.join(', ')}) => ${write(call.getReturnType())}`;
  }

  function fields(type, write) {
    const indexes = checker
      .getIndexInfosOfType(type)
      .map((each) => `[key: ${write(each.keyType)}]: ${write(each.type)}`);
    const all = checker.getPropertiesOfType(type).map((symbol) => {
      const name = /^[A-Za-z_$][\w$]*$/.test(symbol.name) ? symbol.name : JSON.stringify(symbol.name);
      const field = checker.getTypeOfSymbol(symbol);
      const text =
        symbol.flags & SymbolFlags.Optional ? `${name}?: ${given(field, write)}` : `${name}: ${write(field)}`;
      // What tells the members of a union apart comes first.
      return { text, order: `${field.isStringLiteral() ? 0 : 1}${symbol.name}` };
    });
    return `{ ${[...all.sort((a, b) => (a.order < b.order ? -1 : 1)).map(({ text }) => text), ...indexes].join('; ')} }`;
  }

  /** One level of a type. `write` gives the types inside it. */
  function level(type, write) {
    const { aliasSymbol, symbol } = type;
    if (
      isLibrary(aliasSymbol) &&
      /\/xstate\//.test(homeOf(aliasSymbol).fileName) &&
      /Actor|Machine/.test(aliasSymbol.name)
    )
      return applied(aliasSymbol.name, type.aliasTypeArguments, write);
    if (type.isUnion()) return union(type.types, write);
    if (
      type.isIntersection() &&
      type.types.some((part) => !(part.flags & TypeFlags.Object) || part.getCallSignatures().length > 0)
    )
      return type.types.map((part) => `(${write(part)})`).join(' & ');
    if (!(type.flags & (TypeFlags.Object | TypeFlags.Intersection))) return plain(type);
    const args = type.objectFlags & ObjectFlags.Reference ? checker.getTypeArguments(type) : [];
    if (checker.isTupleType(type)) {
      const item = (each, at) =>
        type.target.elementFlags[at] & ts.ElementFlags.Rest ? `...Array<${write(each)}>` : write(each);
      return `[${args.map(item).join(', ')}]`;
    }
    if (symbol?.name === 'Array' && /^\w+$/.test(write(args[0]))) return `${write(args[0])}[]`;
    if (isLibrary(symbol) || symbol?.flags & SymbolFlags.Class)
      return applied(symbol.name, args.slice(0, type.target?.typeParameters?.length), write);
    const calls = type.getCallSignatures().map((call) => signature(call, write));
    if (calls.length === 0) return fields(type, write);
    const parts = type.getProperties().length > 0 ? [...calls, fields(type, write)] : calls;
    return parts.length === 1 ? parts[0] : parts.map((part) => `(${part})`).join(' & ');
  }

  // The declarations repeat a schema wherever it is used, so a type is known by its whole shape.
  const shapes = new Map();
  function shapeOf(type) {
    if (!shapes.has(type)) {
      shapes.set(type, names.get(type) ?? '…');
      shapes.set(type, level(type, shapeOf));
    }
    return shapes.get(type);
  }
  const byShape = new Map(declared.map(({ name, type }) => [shapeOf(type), name]));

  const nameOf = (type) =>
    names.get(type) ?? (shapeOf(type).length < shortestNamed ? undefined : byShape.get(shapeOf(type)));

  function write(type) {
    const name = nameOf(type);
    if (name) return name;
    const present = type.isUnion() ? checker.getNonNullableType(type) : type;
    if (present === type || !nameOf(present)) return level(type, write);
    return union([present, ...type.types.filter(({ flags }) => flags & (TypeFlags.Null | TypeFlags.Undefined))], write);
  }

  return { write, spell: (type) => level(type, write) };
}
