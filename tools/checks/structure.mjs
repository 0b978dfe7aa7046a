// What ESLint cannot see in one file: the domain's layers, circles between folders, and type names declared twice.
// It checks the workspace in the current folder.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { posix, sep } from 'node:path';

// An import would first scan all of the compiler for the names that it exports.
const ts = createRequire(import.meta.url)('typescript');

const DOMAIN = 'libs/domain/src/';
const DOMAIN_LAYERS = ['model', 'ports', 'agent', 'review', 'report'];

/** It gathers a project's folders for other projects, and so stands outside their order. */
const isBarrel = (path) => /^[^/]+\/[^/]+\/src\/index\.ts$/.test(path) || path === 'libs/adapters/src/server.ts';

const files = ['apps', 'libs']
  .filter(existsSync)
  .flatMap((top) => readdirSync(top, { recursive: true }).map((path) => posix.join(top, ...path.split(sep))))
  .filter((path) => /^[^/]+\/[^/]+\/src\/.*(?<!\.spec)\.tsx?$/.test(path))
  .sort()
  .map((path) => ts.createSourceFile(path, readFileSync(path, 'utf8'), ts.ScriptTarget.Latest));
const imports = files.filter(({ fileName }) => !isBarrel(fileName)).flatMap(relativeImportsOf);

const problems = [...againstTheLayers(), ...circles(), ...repeatedTypeNames()];
for (const problem of problems) console.log(problem);
process.exitCode = problems.length > 0 ? 1 : 0;

function relativeImportsOf(file) {
  const names = [];
  (function visit(node) {
    const isDynamic = ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword;
    const name = isDynamic ? node.arguments[0] : (node.moduleSpecifier ?? node.argument?.literal);
    if (name?.text?.startsWith('.')) names.push(name.text);
    ts.forEachChild(node, visit);
  })(file);

  return names.flatMap((name) => {
    const stem = posix.join(posix.dirname(file.fileName), name).replace(/\.[jt]sx?$/, '');
    const to = [`${stem}.ts`, `${stem}.tsx`, posix.join(stem, 'index.ts')].find(existsSync);
    return to ? [{ from: file.fileName, to }] : [];
  });
}

function againstTheLayers() {
  const layerOf = (path) => DOMAIN_LAYERS.findIndex((layer) => path.startsWith(`${DOMAIN}${layer}/`));
  const outside = files
    .map(({ fileName }) => fileName)
    .filter((path) => path.startsWith(DOMAIN) && !isBarrel(path) && layerOf(path) < 0);
  const upward = imports.filter(({ from, to }) => layerOf(from) >= 0 && (layerOf(to) > layerOf(from) || isBarrel(to)));

  const order = DOMAIN_LAYERS.join(' < ');
  return [
    ...outside.map((path) => `In none of the layers (${order}): ${path}`),
    ...upward.map(({ from, to }) => `Against the layers (${order}): ${from} imports ${to}`),
  ];
}

/** The shortest circle through each folder that is in one. */
function circles() {
  const steps = imports
    .map(({ from, to }) => ({ from: posix.dirname(from), to: posix.dirname(to), text: `${from} imports ${to}` }))
    .filter(({ from, to }) => from !== to);

  function circleThrough(start) {
    const routes = new Map([[start, []]]);
    for (const [folder, route] of routes) {
      for (const step of steps.filter(({ from }) => from === folder)) {
        if (step.to === start) return [...route, step];
        if (!routes.has(step.to)) routes.set(step.to, [...route, step]);
      }
    }
    return [];
  }

  const describe = (circle) => ['A circle between folders:', ...circle.map(({ text }) => text).sort()].join('\n  ');
  const found = [...new Set(steps.map(({ from }) => from))].map(circleThrough).filter((circle) => circle.length > 0);
  return new Set(found.map(describe));
}

function repeatedTypeNames() {
  const places = new Map();
  for (const { fileName, statements } of files) {
    for (const { name } of statements.filter((it) => ts.isTypeAliasDeclaration(it) || ts.isInterfaceDeclaration(it))) {
      places.set(name.text, [...(places.get(name.text) ?? []), fileName]);
    }
  }
  return [...places]
    .filter(([, paths]) => paths.length > 1)
    .map(([name, paths]) => `The type ${name} is declared more than once: ${paths.join(', ')}`);
}
