// Compiled by surface.spec.ts, beside a release's declarations.
import type * as Today from 'pragent';
import type * as Released from './released.js';

/** Compiles only if a `From` can be used as a `To`. */
type Fits<From extends To, To> = From;

/** TypeScript compares the parameters of methods both ways, and only those of functions strictly. */
type Strict<T> = { [Key in keyof T]: AsFunction<T[Key]> };
type AsFunction<T> = T extends (...args: infer Args) => infer Result ? (...args: Args) => Result : T;

/** Data may gain fields, and its sets of words may gain words. */
type AnyWords<T> = T extends string ? string : { [Key in keyof T]: AnyWords<T[Key]> };
type AnyFields<T> = { [Key in keyof T]?: AnyFields<T[Key]> };

export type WhatAPluginProvides = [
  Fits<Released.Plugin, Today.Plugin>,
  Fits<Strict<Released.ForgePlugin>, Strict<Today.ForgePlugin>>,
  Fits<Strict<Released.Forge>, Strict<Today.Forge>>,
  Fits<Strict<Released.ChangeReader>, Strict<Today.ChangeReader>>,
  Fits<Strict<Released.FeedbackReader>, Strict<Today.FeedbackReader>>,
  Fits<Strict<Released.Publisher>, Strict<Today.Publisher>>,
  Fits<Strict<Released.ForgeRepository>, Strict<Today.ForgeRepository>>,
  Fits<Strict<Released.ProfileEnricher>, Strict<Today.ProfileEnricher>>,
  Fits<keyof Released.Plugin, keyof Today.Plugin>,
  Fits<keyof Released.Forge, keyof Today.Forge>,
  Fits<keyof Released.ForgeTraits, keyof Today.ForgeTraits>,
  Fits<keyof Released.GitRemote, keyof Today.GitRemote>,
  Fits<Released.AccessCheck, Today.AccessCheck>,
  Fits<ConstructorParameters<typeof Released.ForgeError>, ConstructorParameters<typeof Today.ForgeError>>,
];

export type WhatASinkReceives = [
  Fits<Parameters<Today.Sink['write']>[0][number], AnyWords<Released.ReviewRecord>>,
  Fits<Parameters<Today.Sink['write']>[1], AbortSignal>,
  Fits<Released.ReviewRecord, AnyFields<Today.ReviewRecord>>,
];

export type WhatAServiceProvides = [
  Fits<Released.Dismissal, Today.Dismissal>,
  Fits<Released.RenderOptions, Today.RenderOptions>,
  Fits<keyof Released.RenderOptions, keyof Today.RenderOptions>,
];

export type WhatAServiceReceives = [
  Fits<Today.ReviewResult, AnyWords<Released.ReviewResult>>,
  Fits<Released.ReviewResult, AnyFields<Today.ReviewResult>>,
];
