/** A gateway module imports only those before it. */
const GATEWAY_ORDER = [
  'storage|events',
  'replicas',
  'audit',
  'identity',
  'policy|oauth|sso',
  'links',
  'catalog|artifacts|profiles',
  'reservations',
  'jobs|instruments|scripts|sequences|webhooks',
  'calls',
  'features',
  'http',
  'mcp|rest',
  'monitoring|backup',
];

const inGateway = (folders) => `^apps/gateway/src/(${folders.join('|')})/`;
const rule = (name, from, to) => ({ name, severity: 'error', from, to });

export default {
  forbidden: [
    rule('no-cycles', {}, { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } }),
    rule('all-imports-resolve', {}, { couldNotResolve: true }),
    rule('libs-import-no-app', { path: '^libs/' }, { path: '^apps/' }),
    rule('libs-import-no-framework', { path: '^libs/' }, { path: 'node_modules/(@nestjs|@prisma)/' }),
    rule(
      'apps-import-no-app',
      { path: '^apps/([^/]+)/', pathNot: '^apps/cli/' },
      { path: '^apps/', pathNot: '^apps/$1/' },
    ),
    rule(
      'cli-imports-only-starts',
      { path: '^apps/cli/' },
      { path: '^apps/', pathNot: '^apps/cli/|/src/start\\.ts$' },
    ),
    rule('clients-load-no-server', { path: '^apps/cli/src/client/' }, { path: '^apps/(gateway|edge)/' }),
    rule(
      'source-needs-no-dev-package',
      // The dashboard ships as a bundle.
      { pathNot: '\\.test\\.ts$|(^|/)test/|^apps/dashboard/' },
      { dependencyTypes: ['npm-dev'], pathNot: '@types/' },
    ),
    ...GATEWAY_ORDER.slice(0, -1).map((folders, index) =>
      rule(
        'gateway-order',
        { path: inGateway([folders]) },
        { path: inGateway(GATEWAY_ORDER.slice(index + 1)) },
      ),
    ),
  ],
  options: {
    doNotFollow: { path: 'node_modules|/generated/' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['benchgate-source', 'import', 'node', 'default'],
    },
  },
};
