import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { orUndefined } from '../files.js';
import type { Progress } from './protocol.js';

// Heartbeats are encrypted because they hold a job's output. The key travels by git, so Temporal never has it.

const cipherName = 'aes-256-gcm';
const [nonceEnd, tagEnd] = [12, 28];

export const newSeal = () => randomBytes(32).toString('hex');

export function seal(key: string, progress: Progress): Uint8Array {
  const nonce = randomBytes(nonceEnd);
  const cipher = createCipheriv(cipherName, Buffer.from(key, 'hex'), nonce);
  const body = Buffer.concat([cipher.update(deflateRawSync(JSON.stringify(progress))), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), body]);
}

/** Returns undefined if the bytes were not sealed with this key. */
export function unseal(key: string, sealed: Uint8Array): Progress | undefined {
  return orUndefined(() => {
    const decipher = createDecipheriv(cipherName, Buffer.from(key, 'hex'), sealed.subarray(0, nonceEnd));
    decipher.setAuthTag(sealed.subarray(nonceEnd, tagEnd));
    const body = Buffer.concat([decipher.update(sealed.subarray(tagEnd)), decipher.final()]);
    return JSON.parse(inflateRawSync(body).toString());
  });
}
