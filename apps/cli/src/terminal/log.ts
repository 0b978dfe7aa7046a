import { firstSet, oneLine, shorten, type Environment } from '@pragent/domain';
import { screenOf, type Style } from './screen';

export interface StatusLine {
  readonly text: string;
  readonly style: Style;
}

/** stderr. Each message is one line. */
export interface TerminalLog {
  /** Whether a person is watching, on a terminal that can redraw. */
  readonly isLive: boolean;
  readonly info: (message: string) => void;
  readonly warn: (message: string) => void;
  readonly error: (message: string) => void;
  /** Replaces the lines that stay below the messages. Only when live. */
  readonly status: (lines: readonly StatusLine[]) => void;
}

export function createLog(
  name: string,
  stream: NodeJS.WriteStream,
  env: Environment,
  clean: (text: string) => string,
): TerminalLog {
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
    isLive: stream.isTTY && env.TERM !== 'dumb' && !firstSet(env, 'CI'),
    info: (message) => write('', message),
    warn: (message) => write(paint('yellow', 'warning: '), message),
    error: (message) => write(paint('red', `${name}: `), message),
    status: (lines) => draw('', lines.map(fitted)),
  };
}
