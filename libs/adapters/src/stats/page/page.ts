import {
  count,
  finishedRuns,
  plural,
  STATS_WORDS as words,
  type Figures,
  type SkillFeedback,
  type StatsReport,
} from '@pragent/domain';
import { bar, columnChart, legend, markup, timelineCards, type Markup } from './charts';
import { STYLE } from './style';

/** The page has no script, and asks for nothing. This has the browser hold it to that. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'";

export function pageOf(report: StatsReport): string {
  const { total, days, groups, skills } = report;
  const shares = finishedRuns(total) > 0 ? markup`<div class="pair">${tierMix(total)}${causes(total)}</div>` : '';
  const ofRuns = [tiles(total), timelineCards(days), shares];
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>pragent stats: ${words.period(report)}</title>
<style>${STYLE}</style>
</head>
<body>
<header><h1>pragent stats</h1><p class="aside">${words.period(report)}</p></header>
<main>
${total.runs > 0 ? ofRuns : ''}
${groups.length > 0 ? groupTable(report) : ''}
${skillCards(skills)}
</main>
<footer class="aside">${words.notes(report).join(' ')} Dates are in UTC.</footer>
</body>
</html>
`.html;
}

function tiles(total: Figures): Markup {
  const { runs, failed_runs: failed, cost_per_run_usd: perRun, unpriced_runs: unpriced, feedback } = total;
  const costDetail = [perRun !== null && `${words.money(perRun)} a run`, unpriced > 0 && `${count(unpriced)} unpriced`];
  const isJudged = feedback.false_positive_rate !== null;
  const all = [
    ['Runs', count(runs), `${count(failed)} with a failure`],
    ['Cost', words.cost(total), costDetail.filter(Boolean).join(', ')],
    ['Median latency', words.latency(total, 'p50'), `p95 ${words.latency(total, 'p95')}`],
    ['Cache share', words.percent(total.cache_share), 'of prompt tokens'],
    [
      'False positives',
      words.percent(feedback.false_positive_rate),
      isJudged ? `${words.rejectedOf(feedback)} judged` : 'no feedback yet',
    ],
  ] as const;
  const tile = ([name, value, detail]: (typeof all)[number]) =>
    markup`<div><dt>${name}</dt><dd><b>${value}</b></dd><dd class="aside">${detail}</dd></div>`;
  return markup`<dl class="tiles">${all.map(tile)}</dl>`;
}

const usedTiers = ({ tiers }: Figures) => Object.entries(tiers).filter(([, runs]) => runs > 0);

function shareRow(name: string, colour: string, runs: number, all: number, full: number): Markup {
  const drawn = bar(`${name}: ${plural(runs, 'run')}`, [{ colour, value: runs }], full);
  return markup`<tr><th scope="row">${name}</th><td class="wide">${drawn}</td><td>${count(runs)}</td><td class="aside">${words.percent(runs / all)}</td></tr>`;
}

function tierMix(total: Figures): Markup {
  const most = Math.max(...Object.values(total.tiers));
  const rows = usedTiers(total).map(([tier, runs]) =>
    shareRow(words.tier(tier), tier, runs, finishedRuns(total), most),
  );
  return markup`<section><h2>Runs by tier</h2><table class="shares">${rows}</table></section>`;
}

function causes(total: Figures): Markup {
  const { failures } = total;
  const [most = 0] = Object.values(failures);
  const rows = Object.entries(failures).map(([cause, runs]) =>
    shareRow(words.name(cause), 'rejected', runs, finishedRuns(total), most),
  );
  const body = most > 0 ? markup`<table class="shares">${rows}</table>` : markup`<p class="aside">No run failed.</p>`;
  return markup`<section><h2>Runs by failure cause</h2>${body}</section>`;
}

function groupTable({ by, groups, total }: StatsReport): Markup {
  const heading = words.groupHeading(by);
  const headings = [heading, ...words.columns.map(([name]) => name), 'Tier mix'];
  const rows = groups.map((group) => groupRow(words.name(group.name), group));
  const colours = legend(usedTiers(total).map(([tier]) => [tier, words.tier(tier)]));
  return markup`<section>
<header><h2>By ${heading.toLowerCase()}</h2>${colours}</header>
<div class="scroll" tabindex="0"><table class="groups">
<thead><tr>${headings.map((name) => markup`<th scope="col">${name}</th>`)}</tr></thead>
<tbody>${rows}</tbody>
<tfoot>${groupRow('Total', total)}</tfoot>
</table></div>
</section>`;
}

function groupRow(name: string, figures: Figures): Markup {
  const tiers = usedTiers(figures);
  const mix = bar(
    tiers.map(([tier, runs]) => `${count(runs)} ${words.tier(tier)}`).join(', '),
    tiers.map(([colour, value]) => ({ colour, value })),
  );
  const cells = words.columns.map(([, cell]) => markup`<td>${cell(figures)}</td>`);
  return markup`<tr><th scope="row">${name}</th>${cells}<td>${mix}</td></tr>\n`;
}

/** The default gate. Bands below it are drawn only when they hold something. */
const USUAL_GATE = 0.5;

function skillCards(skills: readonly SkillFeedback[]): Markup {
  if (skills.length === 0)
    return markup`<section><h2>False positives</h2><p class="aside">${words.noFeedback}</p></section>`;
  const colours = legend(['accepted', 'rejected'].map((name) => [name, name]));
  return markup`<section>
<header><h2>False positives by skill</h2>${colours}</header>
<p class="aside">The share of judged findings that people rejected. The charts count suggestions by their confidence.</p>
<div class="skills">${skills.map(skillCard)}</div>
</section>`;
}

const skillCard = (skill: SkillFeedback): Markup => markup`<article>
<header><h3>${words.name(skill.name)}</h3><b>${words.percent(skill.false_positive_rate)}</b></header>
<p class="aside">${words.rejectedOf(skill)} rejected</p>
${confidenceChart(skill)}
<p class="advice ${skill.advice.kind}">${words.advice(skill.advice)}</p>
</article>`;

function confidenceChart({ suggestions_by_confidence: bands }: SkillFeedback): Markup | string {
  if (!bands[0]) return '';
  const lowest = Math.min(bands[0].from, USUAL_GATE);
  const starts = Array.from({ length: 10 }, (_, tenths) => tenths / 10).filter((from) => from >= lowest);
  const columns = starts.map((from) => {
    const { accepted = 0, rejected = 0 } = bands.find((band) => band.from === from) ?? {};
    return {
      label: from.toFixed(1),
      description: `Confidence from ${from}: ${count(accepted)} accepted, ${count(rejected)} rejected`,
      slices: [
        { colour: 'rejected', value: rejected },
        { colour: 'accepted', value: accepted },
      ],
    };
  });
  return columnChart(columns, { least: 1, show: count });
}
