import type { Finding } from '../findings/finding';
import { base64 } from '../redaction/encodings';
import type { Review } from '../review/review';
import type { HiddenBlock } from './options';

/** The findings for the next review, unsigned. Base64 has no character that could end the HTML comment. */
export function findingsBlock(review: Review): HiddenBlock {
  const block = (keeps: (finding: Finding) => boolean): string => {
    const skills = review.skills.map(({ name, findings }) => ({
      name,
      findings: findings.filter(keeps).map((finding) => ({ ...finding, excerpt: undefined })),
    }));
    return `<!-- pragent:findings v1 ${base64(JSON.stringify({ skills }))} -->`;
  };
  return { whole: block(() => true), blockersOnly: block(({ severity }) => severity === 'blocking') };
}
