import type { Markup } from './charts';

// Accepted and rejected are teal and orange, which stay apart for colour-blind readers.
export const STYLE: Markup = {
  html: `
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --card: #fff; --line: #e2e5ea; --text: #1b2230; --aside: #5d6778; --tint: #eef0fd;
  --main: #5661e0; --quiet: #9aa5b8; --accepted: #2a9d8f; --rejected: #e5733f;
  --trivial: #b4dcf5; --lite: #62a8ea; --full: #5661e0; --oversized: #a23bb8;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0f1218; --card: #181c25; --line: #2a303d; --text: #e6e9ef; --aside: #98a2b3; --tint: #252a4a;
    --main: #8089f5; --quiet: #5d6a80; --accepted: #3cb5a6; --rejected: #f08a5a;
    --trivial: #b4dcf5; --lite: #4a9be0; --full: #7269ee; --oversized: #d377e6;
  }
}
* { box-sizing: border-box; margin: 0; }
body {
  max-width: 72rem; margin: auto; padding: 2rem clamp(0.75rem, 3vw, 2rem);
  background: var(--page); color: var(--text); font: 0.9rem/1.5 system-ui, sans-serif;
}
header { display: flex; flex-wrap: wrap; align-items: baseline; justify-content: space-between; gap: 0 1rem; }
main { display: flex; flex-direction: column; gap: 1rem; margin: 1.25rem 0; }
h1 { font-size: 1.5rem; letter-spacing: -0.02em; }
h2 { margin-bottom: 0.5rem; font-size: 1rem; }
h3 { flex: 1; font-size: 0.95rem; overflow-wrap: anywhere; }
b { font-size: 1.5rem; font-weight: 600; letter-spacing: -0.02em; }
section, .tiles > div { min-width: 0; padding: 1rem 1.25rem; border: 1px solid var(--line); border-radius: 10px; background: var(--card); }
.aside, dt, .legend, thead { color: var(--aside); }

.tiles { display: flex; flex-wrap: wrap; gap: 1rem; }
.tiles > div { flex: 1 1 10rem; min-width: fit-content; }
.pair, .skills { display: grid; gap: 1rem; }
.pair { grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)); }
.skills { grid-template-columns: repeat(auto-fill, minmax(min(18rem, 100%), 1fr)); margin-top: 1rem; }
article { padding: 0.75rem 1rem 1rem; border: 1px solid var(--line); border-radius: 8px; }
article b { font-size: 1.2rem; }
.advice { margin-top: 0.75rem; color: var(--aside); font-size: 0.85rem; }
.advice.raise, .advice.no_gate_helps { padding: 0.5rem 0.75rem; border-radius: 6px; background: var(--tint); color: var(--text); }

table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.45rem 0 0.45rem 1rem; font-weight: inherit; text-align: right; white-space: nowrap; }
th:first-child { padding-left: 0; text-align: left; }
.scroll { overflow-x: auto; }
.groups tbody th { min-width: 11rem; white-space: normal; overflow-wrap: anywhere; }
.groups tbody tr, .groups tfoot tr { border-top: 1px solid var(--line); }
.groups tr > :last-child { width: 16%; min-width: 8rem; padding-left: 1.5rem; text-align: left; }
tfoot { font-weight: 600; }
.shares th, .shares td { padding-block: 0.25rem; }
.wide { width: 100%; }

i { display: block; print-color-adjust: exact; }
.main { background: var(--main); } .quiet, .none { background: var(--quiet); }
.accepted { background: var(--accepted); } .rejected { background: var(--rejected); }
.trivial { background: var(--trivial); } .lite { background: var(--lite); }
.full { background: var(--full); } .oversized { background: var(--oversized); }
.legend, .legend span { display: flex; flex-wrap: wrap; align-items: center; gap: 0 1rem; font-size: 0.8rem; }
.legend span { gap: 0.35rem; }
.legend i { width: 0.7rem; height: 0.7rem; border-radius: 3px; }
.bar { display: flex; gap: 1px; height: 0.7rem; }
.bar i { min-width: 2px; border-radius: 2px; }

.chart { display: flex; gap: 0.5rem; height: 9rem; margin: 1rem 0 1.5rem; color: var(--aside); font-size: 0.75rem; }
article .chart { height: 5rem; margin-bottom: 2rem; }
.axis { display: flex; flex-direction: column; justify-content: space-between; line-height: 0; text-align: right; }
.columns {
  display: flex; flex: 1; justify-content: space-around; min-width: 0; border-bottom: 1px solid var(--quiet);
  background: linear-gradient(var(--line) 1px, transparent 1px) 0 0 / 100% 50%;
}
.columns > div { position: relative; display: flex; flex: 1; flex-direction: column-reverse; align-items: center; }
.columns > div:hover { background: var(--tint); }
.columns i { width: 76%; max-width: 2.5rem; min-height: 1px; }
.columns i:last-of-type { border-radius: 2px 2px 0 0; }
.columns span { position: absolute; top: calc(100% + 0.3rem); white-space: nowrap; }
@media (max-width: 40rem) {
  .tiles { display: grid; grid-template-columns: 1fr 1fr; gap: 0.5rem; }
  .tiles > div { min-width: 0; padding: 0.75rem; }
  .tiles b { font-size: 1.15rem; }
  .groups tbody th { min-width: 7rem; }
  .scroll::before { content: 'Scroll sideways for more →'; position: sticky; left: 0; color: var(--aside); font-size: 0.8rem; }
}
@media print { section, article { break-inside: avoid; } }
`,
};
