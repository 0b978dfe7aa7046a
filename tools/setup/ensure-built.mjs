import { ensurePackaged } from './workspace.mjs';

await ensurePackaged();
