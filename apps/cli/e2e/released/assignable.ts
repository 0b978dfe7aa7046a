// Compiled by surface.spec.ts, beside a release's declarations.
import type * as Today from 'pragent';
import type * as Released from './released.js';

/** Compiles only if a `From` can be used as a `To`. */
type Fits<From extends To, To> = From;

/**
 * TypeScript lets a method's parameters differ either way, so a method is taken apart: a released one must take
 * today's arguments. Gives the names of those that do not.
 */
type Narrower<Old, New> = {
  [Key in keyof Old & keyof New]-?: Arguments<New[Key]> extends [...Arguments<Old[Key]>, ...unknown[]] ? never : Key;
}[keyof Old & keyof New];
type Arguments<T> = NonNullable<T> extends (...args: infer Args) => unknown ? Args : [];

/** Data may gain fields, and its sets of words may gain words. */
type AnyWords<T> = T extends string ? string : { [Key in keyof T]: AnyWords<T[Key]> };
type AnyFields<T> = { [Key in keyof T]?: AnyFields<T[Key]> };

export type WhatAPluginProvides = [
  Fits<Released.Plugin, Today.Plugin>,
  Fits<Released.ForgePlugin, Today.ForgePlugin>,
  Fits<Narrower<Released.ForgePlugin, Today.ForgePlugin>, never>,
  Fits<Released.Forge, Today.Forge>,
  Fits<Narrower<Released.Forge, Today.Forge>, never>,
  Fits<Released.ChangeReader, Today.ChangeReader>,
  Fits<Released.FeedbackReader, Today.FeedbackReader>,
  Fits<Released.Publisher, Today.Publisher>,
  Fits<Released.ForgeRepository, Today.ForgeRepository>,
  Fits<Narrower<Released.ForgeRepository, Today.ForgeRepository>, never>,
  Fits<Released.ProfileEnricher, Today.ProfileEnricher>,
  Fits<Narrower<Released.ProfileEnricher, Today.ProfileEnricher>, never>,
  Fits<Narrower<Released.ForgeTraits, Today.ForgeTraits>, never>,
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
