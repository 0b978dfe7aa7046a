export type Environment = Readonly<Record<string, string | undefined>>;

export interface Variable {
  readonly name: string;
  readonly value: string;
}

/** The first of `names` that is set. Empty means unset, because CI expands an undefined variable to nothing. */
export function firstSet(env: Environment, ...names: readonly string[]): Variable | undefined {
  return names.map((name) => ({ name, value: env[name]?.trim() ?? '' })).find(({ value }) => value !== '');
}

/** `PRAGENT_<suffix>`, then `PERGENT_<suffix>`, then each of `aliases`. */
export const readVariable = (env: Environment, suffix: string, ...aliases: readonly string[]): Variable | undefined =>
  firstSet(env, `PRAGENT_${suffix}`, `PERGENT_${suffix}`, ...aliases);
