import { readFile } from 'node:fs/promises';
import { saveArtifact, type ArtifactPort } from '#device/artifact-port';
import type { ArtifactData, ToolContext } from '../app.js';
import { viewBytes } from '../board/bytes.js';
import type { Answer, Question } from '../ipc/messages.js';

/** A handler's `saveArtifact` and `readArtifact`. The edge is asked for paths, and the bytes go by file. */
export class RemoteArtifacts {
  private readonly asked = new Map<number, PromiseWithResolvers<unknown>>();
  private nextNumber = 0;

  constructor(private readonly post: (question: Question) => void) {}

  forCall(id: number): Pick<ToolContext, 'saveArtifact' | 'readArtifact'> {
    return {
      saveArtifact: (data, description = {}) => saveArtifact(this.portOf(id), chunksOf(data), description),
      readArtifact: async (sha256) => readFile(await this.portOf(id).fetch(sha256)),
    };
  }

  take({ number, value, error }: Answer): void {
    const question = this.asked.get(number);
    this.asked.delete(number);
    if (error === undefined) question?.resolve(value);
    else question?.reject(new Error(error));
  }

  private portOf(id: number): ArtifactPort {
    const remote =
      <Value>(method: keyof ArtifactPort) =>
      (...args: unknown[]): Promise<Value> => {
        const answer = Promise.withResolvers<unknown>();
        const number = this.nextNumber++;
        this.asked.set(number, answer);
        this.post({ type: 'question', id, number, method, args });
        return answer.promise as Promise<Value>;
      };
    return { begin: remote('begin'), finish: remote('finish'), fetch: remote('fetch') };
  }
}

async function* chunksOf(data: ArtifactData): AsyncGenerator<Uint8Array> {
  if (typeof data === 'string') yield Buffer.from(data);
  else if (data instanceof ArrayBuffer || ArrayBuffer.isView(data)) yield viewBytes(data);
  else for await (const chunk of data) yield viewBytes(chunk);
}
