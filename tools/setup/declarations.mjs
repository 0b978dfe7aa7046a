import { join } from 'node:path';
import ts from 'typescript';

const { Alias } = ts.SymbolFlags;
const SPELLED_OUT = ts.NodeBuilderFlags.NoTruncation | ts.NodeBuilderFlags.InTypeAlias;

/**
 * One declaration file, without imports, for what `entry` exports. It holds the workspace's own declarations as they are
 * written, comments included. A type that is computed from a value or a package, as with `z.infer`, is spelled out.
 */
export function declarationsOf(root, entry) {
  const { config } = ts.readConfigFile(join(root, 'tsconfig.base.json'), ts.sys.readFile);
  const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, root);
  const program = ts.createProgram([join(root, entry)], { ...options, pathsBasePath: root, types: [] });
  const checker = program.getTypeChecker();
  const resolve = (symbol) => (symbol.flags & Alias ? checker.getAliasedSymbol(symbol) : symbol);
  const names = new Map();

  /** Also queues the symbol to be written. Two files may use one name. */
  function nameOf(symbol) {
    const isTaken = [...names.values()].includes(symbol.name);
    if (!names.has(symbol)) names.set(symbol, isTaken ? `${symbol.name}${names.size}` : symbol.name);
    return names.get(symbol);
  }

  function isOwn(symbol) {
    const [declaration] = symbol.declarations ?? [];
    const file = declaration && statementOf(declaration)?.parent;
    return file !== undefined && ts.isSourceFile(file) && !file.isDeclarationFile;
  }

  function isComputed(node) {
    if (ts.isTypeQueryNode(node) || ts.isImportTypeNode(node)) return true;
    const symbol = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
    if (symbol && symbol.flags & Alias && !isOwn(resolve(symbol))) return true;
    return ts.forEachChild(node, isComputed) ?? false;
  }

  /** The compiler keeps the names of our own types in what it spells out, so those must be declared too. */
  function spellOut(node) {
    const type = checker.typeToTypeNode(checker.getTypeFromTypeNode(node), undefined, SPELLED_OUT);
    const declare = (part) =>
      ts.isIdentifier(part) && part.symbol && isOwn(part.symbol)
        ? ts.factory.createIdentifier(nameOf(part.symbol))
        : ts.visitEachChild(part, declare, undefined);
    return ts.createPrinter().printNode(ts.EmitHint.Unspecified, declare(type), node.getSourceFile());
  }

  function write(node) {
    const [parent, file] = [node.parent, node.getSourceFile()];
    if (node === parent.body) return ts.isBlock(node) ? '{}' : 'undefined';
    if (node === parent.initializer && parent.type) return 'undefined';
    if (node === parent.type && !ts.isTypeLiteralNode(node) && isComputed(node)) return spellOut(node);
    const symbol = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
    if (symbol && isOwn(resolve(symbol))) return nameOf(resolve(symbol));
    if (node.kind === ts.SyntaxKind.ExportKeyword) return '';

    let [text, position] = ['', node.getStart(file, ts.isSourceFile(parent))];
    ts.forEachChild(node, (child) => {
      text += file.text.slice(position, child.getStart()) + write(child);
      position = child.end;
    });
    return text + file.text.slice(position, node.end);
  }

  const exported = checker
    .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(join(root, entry))))
    .map((symbol) => `${nameOf(resolve(symbol))} as ${symbol.name}`.replace(/^(\w+) as \1$/, '$1'));
  const statements = [];
  // Writing one declaration adds those that it refers to.
  for (const symbol of names.keys()) statements.push(...symbol.declarations.map(statementOf).map(write));
  return withoutCode([...statements, `export { ${exported.join(', ')} };`].join('\n'));
}

function statementOf(declaration) {
  if (ts.isVariableDeclaration(declaration)) return declaration.parent.parent;
  return ts.isStatement(declaration) ? declaration : undefined;
}

function withoutCode(source) {
  const { outputText, diagnostics } = ts.transpileDeclaration(source, { reportDiagnostics: true });
  const [problem] = diagnostics;
  if (!problem) return outputText;
  const line = source.split('\n')[problem.file.getLineAndCharacterOfPosition(problem.start).line].trim();
  throw new Error(`Cannot declare \`${line}\`: ${ts.flattenDiagnosticMessageText(problem.messageText, ' ')}`);
}
