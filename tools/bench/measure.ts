import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { startScriptedModel } from '../testing/scripted-model';
import { cpuOf, treeMemory } from './proc';

const SAMPLE_MS = 20;

export async function measure(command, args, options) {
  const [started, cpuBefore] = [performance.now(), cpuOf('self').children];
  const child = spawn(command, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  let megabytes = 0;
  const sampler = setInterval(() => (megabytes = Math.max(megabytes, treeMemory(child.pid))), SAMPLE_MS);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  clearInterval(sampler);
  if (code !== 0) throw new Error(`${command} exited with ${code}: ${stderr}`);
  const cpuSeconds = (cpuOf('self').children - cpuBefore) / 1000;
  return { started, seconds: (performance.now() - started) / 1000, cpuSeconds, megabytes, stdout };
}

/** Measures the reviewer that `launch` describes. `filesIn` gives the files whose diff a request carries. */
export async function measureAgainst(script, filesIn, launch) {
  let firstAskedAt;
  const model = await startScriptedModel((request) => {
    firstAskedAt ??= performance.now();
    return script(request);
  });
  try {
    const { command, args, ...options } = await launch(model);
    const run = await measure(command, args, options);
    const { requests } = model;
    const firstRequest = (firstAskedAt - run.started) / 1000;
    return { ...run, requests, firstRequest, files: new Set(requests.flatMap(filesIn)).size };
  } finally {
    await model.close();
  }
}

const COLUMNS = {
  seconds: ({ seconds }) => Number(seconds.toFixed(2)),
  'to first request': ({ firstRequest }) => Number(firstRequest.toFixed(2)),
  'CPU seconds': ({ cpuSeconds }) => Number(cpuSeconds.toFixed(2)),
  'peak MB': ({ megabytes }) => Math.round(megabytes),
  'files sent': ({ files }) => files,
  requests: ({ requests }) => requests.length,
  'KB sent': ({ requests }) => Math.round(requests.reduce((sum, { raw }) => sum + Buffer.byteLength(raw), 0) / 1024),
};

const mapValues = (object, map) => Object.fromEntries(Object.entries(object).map((pair) => [pair[0], map(...pair)]));

/** The reviewers take turns, so that a drifting machine slows them alike. A first round warms their caches. */
export async function medianRows(runs, reviewers) {
  const samples = mapValues(reviewers, () => []);
  for (let round = 0; round <= runs; round++) {
    for (const [name, review] of Object.entries(reviewers)) {
      const run = await review();
      if (round > 0) samples[name].push(mapValues(COLUMNS, (_, read) => read(run)));
    }
  }
  return mapValues(samples, (_, rows) => mapValues(COLUMNS, (column) => median(rows.map((row) => row[column]))));
}

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export const ratio = (ours, theirs) => `${(ours / theirs).toFixed(2)}×`;
