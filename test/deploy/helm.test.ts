import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { LINK_SERVER_NAME } from '#contracts/link';
import { VERSION } from '#contracts/version';
import { GatewayConfig } from '../../apps/gateway/src/config.ts';
import { ROOT } from '../support/command.ts';

const SECRETS = { DATABASE_URL: 'postgres://lab:a%22b@db/lab', BENCHGATE_SECRET: `"${'s'.repeat(32)}` };
const LEAST = {
  publicUrl: 'https://lab.example.com',
  grpcAddress: 'edges.example.com:443',
  secrets: SECRETS,
};

function helm(command: string[], values: object) {
  const args = [...command, `${ROOT}deploy/helm/benchgate`, '--kube-version', '1.31.0', '--values', '-'];
  return spawnSync('helm', args, { input: JSON.stringify({ ...LEAST, ...values }), encoding: 'utf8' });
}

/** By kind and name. */
function render(values: object): Record<string, any> {
  const { stdout, stderr, status } = helm(['template', 'lab'], values);
  expect(status, stderr).toBe(0);
  const resources = parseAllDocuments(stdout).map((document) => document.toJS());
  return Object.fromEntries(resources.map((each) => [`${each.kind} ${each.metadata.name}`, each]));
}

const INGRESSES = { http: { ingress: { enabled: true } }, grpc: { ingress: { enabled: true } } };

it('passes helm lint', () => {
  const { status, stdout } = helm(['lint', '--strict'], INGRESSES);
  expect(status, stdout).toBe(0);
});

it('gives each replica settings that the gateway takes, and keeps its files on the shared volume', () => {
  const resources = render({ env: { BENCHGATE_HOLD_IDLE_MS: 3_600_000 } });
  const { containers, volumes } = resources['Deployment lab-benchgate'].spec.template.spec;
  const [{ image, env, volumeMounts }] = containers;
  const valueOf = ({ value, valueFrom }) => {
    if (!valueFrom) return value;
    if (valueFrom.fieldRef) return { 'status.podIP': '192.0.2.7' }[valueFrom.fieldRef.fieldPath];
    return atob(resources[`Secret ${valueFrom.secretKeyRef.name}`].data[valueFrom.secretKeyRef.key]);
  };
  const { settings, servesTls } = new GatewayConfig(
    {},
    Object.fromEntries(env.map((each) => [each.name, valueOf(each)])),
  );

  expect(settings).toMatchObject({
    ...SECRETS,
    grpcAddress: LEAST.grpcAddress,
    BENCHGATE_HOLD_IDLE_MS: 3_600_000,
    BENCHGATE_REPLICA_HOST: '192.0.2.7',
    BENCHGATE_DRAIN_DELAY_MS: 5000,
  });
  expect(servesTls).toBe(false);
  expect(image).toBe(`benchgate:${VERSION}`);
  const { name, persistentVolumeClaim } = volumes.find((volume) => volume.persistentVolumeClaim);
  const shared = new RegExp(`^${volumeMounts.find((mount) => mount.name === name).mountPath}/`);
  expect(settings.BENCHGATE_ARTIFACT_DIR).toMatch(shared);
  expect(settings.BENCHGATE_AUDIT_HEADS_DIR).toMatch(shared);
  expect(resources).toHaveProperty([`PersistentVolumeClaim ${persistentVolumeClaim.claimName}`]);
  expect(resources['PodDisruptionBudget lab-benchgate'].spec.maxUnavailable).toBe(1);
});

it('routes clients by the public host, and edges by the name that they ask for in TLS', () => {
  const resources = render(INGRESSES);
  for (const [targetPort, host] of [
    ['http', 'lab.example.com'],
    ['grpc', LINK_SERVER_NAME],
  ]) {
    const [rule] = resources[`Ingress lab-benchgate-${targetPort}`].spec.rules;
    const { name, port } = rule.http.paths[0].backend.service;
    expect(rule.host).toBe(host);
    expect(resources[`Service ${name}`].spec.ports).toMatchObject([{ port: port.number, targetPort }]);
  }
});

it("runs one replica on the operator's own secret and volume, and never two at once", () => {
  const storage = { existingClaim: 'mine', accessMode: 'ReadWriteOnce' };
  const resources = render({ replicas: 1, existingSecret: 'mine', secrets: {}, storage });
  expect(Object.values(resources).map(({ kind }) => kind)).toEqual(['Service', 'Service', 'Deployment']);
  expect(resources['Deployment lab-benchgate'].spec.strategy).toEqual({ type: 'Recreate' });
});

it.each([
  [{ storage: { accessMode: 'ReadWriteOnce' } }, 'several need storage.accessMode'],
  [{ storage: { accessMode: 'ReadOnlyMany' } }, 'can be written to'],
  [{ publicUrl: 'https://example.com/lab' }, 'Set publicUrl'],
  [{ grpcAddress: 'edges.example.com' }, 'Set grpcAddress'],
  [{ secrets: {} }, 'secrets.DATABASE_URL'],
  [{ secrets: { DATABASE_URL: SECRETS.DATABASE_URL } }, 'at least 32'],
  [{ existingSecret: 'mine' }, 'not both'],
  [{ drainDelaySeconds: 20 }, 'calls are cut off'],
  [{ env: { BENCHGATE_ARTIFACT_DIR: '/tmp' } }, 'is set by the chart'],
])('refuses %j', (values, reason) => {
  expect(helm(['template'], values)).toMatchObject({ status: 1, stderr: expect.stringContaining(reason) });
});
