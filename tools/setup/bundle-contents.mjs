import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** A path with a colon is a plugin's own module. */
const PACKAGE_FOLDER = /^(?:[^:]*\/)?node_modules\/(?:@[^/]+\/)?[^/]+/;

/** Says which packages the `shipped` files came from: as notices for people, and as an SBOM for scanners. */
export function writeContents(root, outdir, shipped) {
  const readJson = (...path) => JSON.parse(readFileSync(join(root, ...path), 'utf8'));
  const locked = readJson('package-lock.json').packages;
  const folders = [...new Set(shipped.flatMap((path) => PACKAGE_FOLDER.exec(path) ?? []))].sort();
  const installed = folders.map((folder) => {
    const { name, version, licenses, license = licenses?.[0].type } = readJson(folder, 'package.json');
    if (locked[folder]?.version !== version) throw new Error(`${folder} is not as in package-lock.json; run npm ci`);
    return { name, version, license, integrity: locked[folder].integrity, folder: join(root, folder) };
  });
  // npm may install one version in several places.
  const packages = [...new Map(installed.map((each) => [purlOf(each), each])).values()];

  const notices = packages.map(noticeOf).join(`\n\n${'-'.repeat(80)}\n\n`);
  writeFileSync(join(outdir, 'THIRD-PARTY-NOTICES.txt'), `${notices}\n`);
  const sbom = sbomOf(readJson('package.json'), packages);
  writeFileSync(join(outdir, 'sbom.cdx.json'), `${JSON.stringify(sbom, null, 2)}\n`);
}

function noticeOf({ name, version, license, folder }) {
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|notice|copying)/i.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), 'utf8').trim());
  return [`${name} ${version} (${license ?? 'see below'})`, ...texts].join('\n\n');
}

/** Without a time or a random serial number, so that one commit always gives the same bytes. */
const sbomOf = (manifest, packages) => ({
  $schema: 'http://cyclonedx.org/schema/bom-1.6.schema.json',
  bomFormat: 'CycloneDX',
  specVersion: '1.6',
  version: 1,
  metadata: { lifecycles: [{ phase: 'build' }], component: componentOf('application', manifest) },
  components: packages.map((each) => componentOf('library', each)),
  dependencies: [{ ref: purlOf(manifest), dependsOn: packages.map(purlOf) }],
});

const purlOf = ({ name, version }) => `pkg:npm/${name.replace('@', '%40')}@${encodeURIComponent(version)}`;

function componentOf(type, { name, version, license, integrity }) {
  const purl = purlOf({ name, version });
  const [, group, shortName] = /^(?:(@[^/]+)\/)?(.+)$/.exec(name);
  const licenses = license && [license.includes(' ') ? { expression: license } : { license: { id: license } }];
  // Of the package's tarball in the registry.
  const hashes = integrity?.split(' ').map((hash) => {
    const [, bits, digest] = /^sha(\d+)-(.+)$/.exec(hash);
    return { alg: `SHA-${bits}`, content: Buffer.from(digest, 'base64').toString('hex') };
  });
  return { type, 'bom-ref': purl, group, name: shortName, version, purl, licenses, hashes };
}
