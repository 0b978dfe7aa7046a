import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ensurePackaged, manifest, root } from './workspace.mjs';

await ensurePackaged();

// A global install from a git URL first links the package's place to npm's temporary clone, and then unpacks through
// that link, so everything would vanish with the clone.
const { _PACOTE_NO_PREPARE_: isGitInstall, npm_config_global_prefix: prefix } = process.env;
if (isGitInstall && prefix) {
  const place = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', manifest.name);
  if (existsSync(place) && lstatSync(place).isSymbolicLink() && realpathSync(place) === realpathSync(root)) {
    unlinkSync(place);
    mkdirSync(place);
  }
}
