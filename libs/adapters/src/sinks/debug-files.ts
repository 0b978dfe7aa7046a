import { writeFileSync } from 'node:fs';
import { format, parse } from 'node:path';
import { messageOf, type Redactor, type ReviewObserver } from '@pragent/domain';
import { transcriptLines } from '../run-history/write';

/** Writes each run's transcript to a private file of its own: `raw.json` gives `raw.1.json`, `raw.2.json`… */
export function debugFiles(path: string, redactor: Redactor, log: (message: string) => void): ReviewObserver {
  const { dir, name, ext } = parse(path);
  let number = 0;

  function writeNew(content: string): string {
    for (;;) {
      const file = format({ dir, name: `${name}.${++number}`, ext });
      try {
        writeFileSync(file, content, { flag: 'wx', mode: 0o600 });
        return file;
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      }
    }
  }

  return (event) => {
    if (event.type !== 'run_finished' || event.transcript.length === 0) return;
    const { run, cause, transcript } = event;
    try {
      const file = writeNew(transcriptLines({ label: run.label, cause, transcript }, redactor));
      log(`[${run.label}] transcript written to ${file}`);
    } catch (error) {
      log(`[${run.label}] transcript not written: ${messageOf(error)}`);
    }
  };
}
