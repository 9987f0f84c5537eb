import { createPublicKey, generateKeyPairSync, hash } from 'node:crypto';
import { Metadata } from '@grpc/grpc-js';
import { dial } from '#contracts/dial';
import { BenchgateError } from '#contracts/errors';
import { decodeJoinToken } from '#contracts/join-token';
import { EdgeServiceClient, type EnrolResponse } from '#contracts/link';
import type { EdgeState, Identity } from '../state/edge-state.js';

const DEADLINE_MS = 10_000;

export interface EnrolOptions {
  benchName: string;
  join?: string;
  /** Replaces the stored address, for a gateway that has moved. */
  address?: string;
}

/** The stored identity, after enrolling if there is a join token that has not been used here yet. */
export async function enrolledIdentity(state: EdgeState, options: EnrolOptions): Promise<Identity> {
  let identity = state.get('identity');
  if (options.join) {
    const { secret, address, ca } = decodeJoinToken(options.join);
    const joinHash = hash('sha256', secret);
    if (identity?.joinHash !== joinHash) {
      // Stored first, so that if the answer is lost the next start repeats the request with the same key.
      let joining = state.get('joining');
      if (joining?.joinHash !== joinHash) joining = { joinHash, privateKey: newPrivateKey() };
      state.set('joining', joining);
      const gateway = { address: options.address ?? address, ca };
      const enrolment = await enrol(gateway, secret, options.benchName, joining.privateKey);
      identity = { ...joining, ...gateway, ...enrolment, benchName: options.benchName };
    }
  }
  if (!identity) {
    throw new BenchgateError(
      'invalid_config',
      `This bench has not joined a gateway (looked in ${state.path}). Have an admin run "benchgate bench add ${options.benchName}", and start the edge once with --join.`,
    );
  }
  if (identity.benchName !== options.benchName) {
    throw new BenchgateError(
      'invalid_config',
      `${state.path} belongs to bench ${identity.benchName}, but bench.yaml names ${options.benchName}. Use that bench's own --data-dir, or join anew.`,
    );
  }
  identity.address = options.address ?? identity.address;
  state.set('identity', identity);
  return identity;
}

function newPrivateKey(): string {
  return generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
}

function enrol(
  gateway: { address: string; ca: string },
  joinSecret: string,
  benchName: string,
  privateKey: string,
): Promise<EnrolResponse> {
  const publicKey = createPublicKey(privateKey).export({ type: 'spki', format: 'pem' }).toString();
  const client = dial(gateway, EdgeServiceClient);
  return new Promise((resolve, reject) => {
    client.enrol(
      { joinSecret, benchName, publicKey },
      new Metadata(),
      { deadline: Date.now() + DEADLINE_MS },
      (error, response) => {
        client.close();
        if (error)
          reject(
            new BenchgateError(
              'unavailable',
              `Cannot join the gateway at ${gateway.address}: ${error.details}`,
            ),
          );
        else resolve(response);
      },
    );
  });
}
