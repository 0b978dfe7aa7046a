import { count, STATS_WORDS as words, type SkillFeedback } from '@pragent/domain';
import { columnChart, legend } from './charts';
import { markup, type Markup } from './markup';

/** The default gate. Bands below it are drawn only when they hold something. */
const USUAL_GATE = 0.5;

export function skillCards(skills: readonly SkillFeedback[]): Markup {
  if (skills.length === 0)
    return markup`<section><h2>False positives</h2><p class="aside">${words.noFeedback}</p></section>`;
  const colours = legend([
    ['accepted', 'accepted'],
    ['rejected', 'rejected'],
  ]);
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
