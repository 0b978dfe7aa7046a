/** A real one would ask the service catalogue. */
const OWNERS = { billing: '@acme/payments', auth: '@acme/identity' };

/**
 * Gives modules that CODEOWNERS leaves without an owner the one that the catalogue knows.
 *
 * @type {import('pragent').Plugin}
 */
export default {
  enrichers: [
    {
      name: 'catalog-owners',
      enrich: (profile) => ({
        ...profile,
        modules: profile.modules.map((module) => {
          const owner = Object.entries(OWNERS).find(([name]) => module.path.split('/').includes(name))?.[1];
          return owner && !module.owners?.length ? { ...module, owners: [owner] } : module;
        }),
      }),
    },
  ],
};
