import { call, isTriage, submit, triageAs } from '../testing/scripts';

/** The first added line of some length in each file of a prompt's diff. */
function addedLines(prompt) {
  const diff = prompt.slice(prompt.indexOf('\n# Your diff\n'));
  return diff.split(/^(?=FILE )/m).flatMap((part) => {
    const [, file] = /^FILE (.*?) \((?:added|modified|renamed)/.exec(part) ?? [];
    const [, line, quote] = /^(\d+) \+ ([ \t]*\S.{9,})$/m.exec(part) ?? [];
    return file && quote ? [{ file, line: Number(line), quote }] : [];
  });
}

/** A model that reads with its tools, and then quotes a line of each file. The title says where it saw that line. */
export function quoting(request) {
  if (isTriage(request)) return triageAs('lite');
  const seen = addedLines(request.prompt);
  const [first] = seen;
  if (!first || request.step > 1) {
    return submit(seen.map((at) => ({ ...at, severity: 'suggestion', title: `${at.line}`, explanation: 'Seen.' })));
  }
  const path = first.file;
  const reads = [call('read_file', { path, offset: first.line }), call('read_diff', { path })];
  return { calls: [...reads, call('grep', { pattern: '\\w', path })] };
}
