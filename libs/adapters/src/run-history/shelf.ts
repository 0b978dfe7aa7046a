import { createReadStream } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { basename, join, sep } from 'node:path';
import { createInterface } from 'node:readline';
import {
  BUNDLE_VERSION,
  bundleSchema,
  byLikeness,
  messageOf,
  ReviewError,
  showPath,
  type Bundle,
  type OutcomeRecord,
} from '@pragent/domain';
import { unlessMissing } from '../git/private-directory';
import { BUNDLES_FOLDER, RECORDS_FILE } from './place';

const BUNDLE_PATH = new RegExp(`(?:^|/)${BUNDLES_FOLDER}/([\\d-]{10})/(\\d{9})-([\\da-f-]+)\\.json$`);
const NEAREST = 5;

export interface ShelvedRun {
  readonly id: string;
  /** In UTC, as in `2026-03-14 093000250`. */
  readonly when: string;
  readonly path: string;
}

/** The run histories in a folder and below it, as after downloading many CI artifacts. */
export class Shelf {
  private constructor(
    private readonly folder: string,
    /** Newest first. */
    readonly runs: readonly ShelvedRun[],
    private readonly recordFiles: readonly string[],
  ) {}

  static async open(folder: string): Promise<Shelf> {
    const listed = await readdir(folder, { recursive: true })
      .catch(unlessMissing)
      .catch((error: unknown) => {
        throw new ReviewError('usage', `the run history cannot be read (${messageOf(error)}); check --runs-dir`);
      });
    const byId = new Map<string, ShelvedRun>();
    for (const path of listed ?? []) {
      const [, day, time, id] = BUNDLE_PATH.exec(path.replaceAll(sep, '/')) ?? [];
      if (day && time && id) byId.set(id, { id, when: `${day} ${time}`, path: join(folder, path) });
    }
    const runs = [...byId.values()].sort((a, b) => (a.when < b.when ? 1 : -1));
    const records = (listed ?? []).filter((path) => basename(path) === RECORDS_FILE);
    return new Shelf(
      folder,
      runs,
      records.map((path) => join(folder, path)),
    );
  }

  /** By its id, the start of that, or `last`. */
  async find(name: string): Promise<ShelvedRun> {
    const typed = name.trim().toLowerCase();
    const found = typed === 'last' ? this.runs.slice(0, 1) : this.runs.filter(({ id }) => id.startsWith(typed));
    const [run] = found;
    if (run && found.length === 1) return run;

    const [quoted, place] = [JSON.stringify(name), showPath(this.folder)];
    if (run) throw new ReviewError('usage', `${quoted} starts ${found.length} run ids, such as ${listed(found)}`);
    for await (const { run_id: id } of this.records<{ run_id: string }>(`"run_id":"${typed}`)) {
      const why = 'it has expired, or was not kept; PRAGENT_RUNS_KEEP_DAYS sets for how long';
      throw new ReviewError('usage', `the run ${id} is in ${RECORDS_FILE}, but its bundle is gone: ${why}`);
    }
    if (this.runs.length === 0) {
      throw new ReviewError('usage', `${place} holds no run; review something first, or pass --runs-dir`);
    }
    const startOf = ({ id }: ShelvedRun) => id.slice(0, typed.length);
    const starts = byLikeness(typed, [...new Set(this.runs.map(startOf))]).slice(0, NEAREST);
    const nearest = starts.flatMap((start) => this.runs.filter((each) => startOf(each) === start));
    throw new ReviewError('usage', `${place} holds no run ${quoted}; the nearest are ${listed(nearest)}`);
  }

  async outcomes(): Promise<OutcomeRecord[]> {
    const outcomes = [];
    for await (const outcome of this.records<OutcomeRecord>('"type":"finding_outcome"')) outcomes.push(outcome);
    return outcomes;
  }

  /** Those whose line holds `text`. Inside a JSON string its quotes would be escaped. */
  private async *records<Found>(text: string): AsyncGenerator<Found> {
    for (const file of this.recordFiles) {
      for await (const line of createInterface({ input: createReadStream(file) })) {
        try {
          if (line.includes(text)) yield JSON.parse(line) as Found;
        } catch {
          continue; // Torn by a writer that died.
        }
      }
    }
  }
}

const listed = (runs: readonly ShelvedRun[]) =>
  runs
    .slice(0, NEAREST)
    .map(({ id, when }) => `${id} (${when.slice(0, 13)}:${when.slice(13, 15)} UTC)`)
    .join(', ');

export async function readBundle({ id, path }: ShelvedRun): Promise<Bundle> {
  const refusal = (problem: string) => new ReviewError('usage', `the bundle of run ${id} ${problem}`);
  const data = await readFile(path, 'utf8')
    .then((text) => JSON.parse(text) as { format_version?: number } | null)
    .catch((error: unknown) => {
      throw refusal(`cannot be read: ${messageOf(error)}`);
    });
  if ((data?.format_version ?? 0) > BUNDLE_VERSION) throw refusal('was written by a newer pragent; upgrade this one');
  const parsed = bundleSchema().safeParse(data);
  if (parsed.success) return parsed.data;
  throw refusal(`is damaged at ${parsed.error.issues[0]?.path.join('.') ?? ''}, in ${showPath(path)}`);
}
