import { firstSet, oneLine, shorten, type Environment } from '@pragent/domain';
import { screenOf, type Style } from './screen';

export interface StatusLine {
  readonly text: string;
  readonly style: Style;
}

/** stderr. Each message is one line. */
export type TerminalLog = ReturnType<typeof createLog>;

export function createLog(name: string, stream: NodeJS.WriteStream, env: Environment, clean: (text: string) => string) {
  const { paint } = screenOf(stream, env);
  let status: readonly string[] = [];

  function draw(messages: string, next: readonly string[]): void {
    const erase = status.length > 0 ? `\x1b[${status.length}F\x1b[J` : '';
    // With wrapping off, a line of wide characters still takes one row, and can be erased.
    const below = next.length > 0 ? `\x1b[?7l${next.join('\n')}\x1b[?7h\n` : '';
    status = next;
    stream.write(erase + messages + below);
  }

  const write = (label: string, message: string) => draw(`${label}${oneLine(clean(message))}\n`, status);
  const fitted = ({ text, style }: StatusLine) =>
    paint(style, shorten(clean(text).replace(/[\t\n]/g, ' '), stream.columns || 80));

  return {
    /** Whether a person is watching, on a terminal that can redraw. */
    isLive: stream.isTTY && env.TERM !== 'dumb' && !firstSet(env, 'CI'),
    info: (message: string) => write('', message),
    warn: (message: string) => write(paint('yellow', 'warning: '), message),
    error: (message: string) => write(paint('red', `${name}: `), message),
    /** Replaces the lines that stay below the messages. Only when live. */
    status: (lines: readonly StatusLine[]) => draw('', lines.map(fitted)),
  };
}
