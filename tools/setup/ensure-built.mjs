import { ensureInstalled, ensurePackaged } from './workspace.mjs';

ensureInstalled({ withTools: true });
await ensurePackaged();
