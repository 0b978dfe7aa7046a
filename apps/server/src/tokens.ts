// The bundler emits no decorator metadata, so everything is injected by token.
export const SERVICES = Symbol('services');
export const INTAKE = Symbol('intake');
export const ARCHIVE = Symbol('archive');
