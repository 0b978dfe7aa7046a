import { firstSet, type Environment } from '@pragent/domain';

export const valueOf = (env: Environment, ...names: string[]): string | undefined => firstSet(env, ...names)?.value;

export const asNumber = (text: string | undefined): number | undefined =>
  /^[1-9]\d{0,14}$/.test(text ?? '') ? Number(text) : undefined;

/** The bundler embeds examples/ci, so that the recipe that is printed is the example itself. */
export async function exampleRecipe(file: string): Promise<string> {
  const text: unknown = await import(`../../../../../examples/ci/${file}`, { with: { type: 'text' } });
  return (text as { default: string }).default;
}
