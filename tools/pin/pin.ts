import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { startRedis } from '../services/redis.mjs';
import { startFakeGithub } from '../testing/fake-forges/github/index';
import { startFakeGitlab } from '../testing/fake-forges/gitlab/index';
import { pullRequestOn } from '../testing/releases/pull-request';
import { buildAt, bundlesIn, checkoutOf, modelOf, releaseAt, RELEASES, releasesIn } from '../testing/releases/release';
import { dumpRedis, serve } from '../testing/releases/server';
import {
  exportsOf,
  HIDDEN_FLAGS,
  linesOfSchema,
  projectUsing,
  serverSurfaceOf,
  usageOf,
  variablesOf,
} from '../testing/releases/surface';

/** Has the build at `root` accept the inputs in its release's folder, and saves what it writes. Gives that folder. */
export async function pin(workspace: string, root: string) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'pragent-pin-')));
  const build = buildAt(root, scratch);
  const folder = join(workspace, RELEASES, build.manifest.version);
  const release = releaseAt(folder);
  if (!existsSync(folder)) {
    cpSync(releasesIn(workspace).at(-1)[1].path('accepted'), release.path('accepted'), { recursive: true });
  }

  const written = new Map();
  const save = (name, value) =>
    written.set(name, typeof value === 'string' ? value : `${JSON.stringify(value, null, 2)}\n`);
  const [model, redis, github, gitlab, serversForge] = await Promise.all([
    modelOf(release),
    startRedis(),
    startFakeGithub(),
    startFakeGitlab(),
    startFakeGitlab(),
  ]);
  try {
    const checkout = checkoutOf(release, scratch);
    const scene = { build, release, model, redis, checkout, save };
    pinDeclarations(scene);
    await pinHistory(scene, await pinPullRequest(scene, github));
    await pinPullRequest(scene, gitlab);
    await pinAgent(scene);
    await pinInit(scene, checkoutOf(release, scratch));
    await pinSurface(scene, await pinRedis(scene, serversForge));
    save(
      'eval-report.json',
      await build.json(['eval', release.path('accepted/eval-case.yml'), '--skill=code-review'], { model }),
    );
  } finally {
    await Promise.all([model.close(), redis.stop(), github.close(), gitlab.close(), serversForge.close()]);
    rmSync(scratch, { recursive: true, force: true });
  }

  rmSync(release.path('written'), { recursive: true, force: true });
  for (const [name, raw] of written) {
    const path = release.path(`written/${name}`);
    const text = raw.replaceAll(scratch, '/nowhere').replaceAll(folder, '/nowhere');
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, name.endsWith('.gz') ? gzipSync(text) : text);
  }
  return folder;
}

function pinDeclarations({ build: { root, manifest }, release, save }) {
  const read = (path) => readFileSync(join(root, path), 'utf8');
  save('index.d.ts', read(manifest.types));
  for (const [name, path] of Object.entries(manifest.exports))
    if (name.endsWith('.schema.json')) save(name, read(path));

  for (const name of ['config', 'org-policy']) {
    const given = release.data(`accepted/${name}.yml`);
    const keys = linesOfSchema(JSON.parse(read(manifest.exports[`./${name}.schema.json`])))
      .flatMap((line) => /^\.([\w.]+)[: ]/.exec(line)?.[1] ?? [])
      .filter((key) => key.split('.').reduce((value, part) => value?.[part], given) === undefined);
    if (keys.length > 0)
      throw new Error(`Add ${[...new Set(keys)].join(', ')} to ${release.path(`accepted/${name}.yml`)}`);
  }
}

/** Between the two pushes, a maintainer dismisses one finding and agrees with the blocker. */
function respond({ release }, forge, { pull }, result) {
  const { title } = release.data('accepted/findings.yml').at(-1);
  const { fingerprint } = result.skills.flatMap(({ findings }) => findings).find((each) => each.title === title);
  pull.comment('maintainer', `/pragent dismiss ${fingerprint} Checkout has a minimum order`);
  forge.react(pull.threads[0].comments[0], 'maintainer', '+1');
}

async function pinPullRequest(scene, forge) {
  const { build, release, model, save } = scene;
  const opened = pullRequestOn(forge, release, 'first-push');
  const runs = build.folder();
  const review = () => build.json([...opened.args, '--runs-dir', runs], { env: opened.env, model });
  respond(scene, forge, opened, await review());
  opened.push('second-push');
  const result = await review();
  save(`${forge.type}/result.json`, result);
  save(`${forge.type}/comments.json`, opened.save());
  return runs;
}

async function pinHistory({ build, model, checkout, save }, runs) {
  for (const path of readdirSync(runs, { recursive: true, encoding: 'utf8' }).filter((each) =>
    each.includes('.json'),
  )) {
    const bytes = readFileSync(join(runs, path));
    save(`runs/${path}`, (path.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString());
  }
  save('explain.json', await build.json(['explain', 'last', '--runs-dir', runs]));
  save('stats.json', await build.json(['stats', runs, '--by=skill']));
  save('replay.json', await build.json(['replay', '--last=2', '--runs-dir', runs], { cwd: checkout.dir, model }));
}

async function pinAgent({ build, release, model, checkout, save }) {
  const [args, runs] = [[...checkout.agentArgs, '--result=-'], build.folder()];
  const policy = ['--org-policy', release.path('accepted/org-policy.yml'), '--runs-dir', runs];
  save('agent/result.json', await build.run([...args, ...policy], { model }));
  save('agent/settings.json', bundlesIn(runs)[0].settings);
  save('agent/error.json', await build.run([...args, '--base', 'f'.repeat(40)], { model, code: 3 }));
}

async function pinInit({ build, model, save }, { dir }) {
  rmSync(join(dir, '.pragent'), { recursive: true });
  await build.run(['init'], { cwd: dir });
  for (const name of ['config.yml', 'profile.yml'])
    save(`init/${name}`, readFileSync(join(dir, '.pragent', name), 'utf8'));
  const runs = build.folder();
  await build.run(['review', '--tier=lite', '--runs-dir', runs], { cwd: dir, model });
  const [{ settings, profile }] = bundlesIn(runs);
  save('init/as-read.json', { settings, profile });
}

/** Leaves reviews that completed, failed and were cancelled, and two that are queued. */
async function pinRedis(scene, forge) {
  const { build, release, model, redis, save } = scene;
  const opened = pullRequestOn(forge, release, 'first-push');
  const place = { redis, host: opened.host, token: opened.token, model };
  const pushed = () => ({ event: 'push', repo: opened.repo.path, number: 1, headId: opened.pull.head });
  const pull = (number) => ({ forge: 'main', repo: opened.repo.path, number });

  let server = await serve(build, release, place);
  try {
    const review = async () => server.ended((await server.deliver(forge.type, pushed())).id);
    respond(scene, forge, opened, (await review()).result);
    opened.push('second-push');
    await review();
    await server.ended((await server.api('/v1/reviews', 'POST', pull(404))).id);
    await server.stop('SIGTERM');

    server = await serve(build, release, { ...place, role: 'api' });
    await server.api(`/v1/reviews/${(await server.api('/v1/reviews', 'POST', pull(2))).id}`, 'DELETE');
    opened.push('third-push');
    await server.deliver(forge.type, pushed());
    await server.api('/v1/reviews', 'POST', pull(2));

    const listed = (await server.api('/v1/reviews')).reviews;
    const reviews = await Promise.all(listed.map(({ id }) => server.api(`/v1/reviews/${id}`)));
    const answers = { reviews, stats: await server.api('/v1/stats') };
    save('server/redis.json', { at: new Date(), host: opened.host, keys: await dumpRedis(redis.url), answers });
    save('server/comments.json', opened.save());
  } finally {
    await server.stop();
  }
  return place;
}

async function pinSurface({ build, release, model, checkout, save }, place) {
  const usage = {};
  for (const name of Object.keys(build.manifest.bin)) {
    usage[name] = { '': await usageOf(build, name, '') };
    for (const command of usage[name][''].filter((line) => !line.startsWith('-'))) {
      usage[name][command] = await usageOf(build, name, command);
    }
  }
  const project = await projectUsing(build, release);
  if (project.errors) throw new Error(project.errors);
  save('surface.json', {
    usage,
    hiddenFlags: HIDDEN_FLAGS,
    variables: await variablesOf(build, checkout, model, HIDDEN_FLAGS),
    ...(await serverSurfaceOf(build, release, place)),
    entryPoints: Object.keys(build.manifest.exports),
    exports: await exportsOf(project),
  });
}
