import { createServer } from 'node:net';
import { codeOf } from '../files.js';

/** Above the usual development ports, and below those that the kernel hands out. */
export const ports = { first: 20_000, each: 10, ranges: 1200 };

export const firstPortOf = (slot: number) => ports.first + ports.each * (slot % ports.ranges);

/** On macOS, a server on every address and one on the loopback can share a port, so each is tried. */
const hosts = process.platform === 'linux' ? [undefined] : [undefined, '127.0.0.1', '::1'];

/** Any other error, such as a lack of IPv6, does not mean that the port is taken. */
const isTaken = (port: number, host: string | undefined) =>
  new Promise<boolean>((resolve) => {
    const server = createServer((socket) => socket.destroy());
    server.on('error', (error) => resolve(codeOf(error) === 'EADDRINUSE'));
    server.listen({ port, host, exclusive: true }, () => server.close(() => resolve(false)));
  });

export async function hasFreePorts(slot: number): Promise<boolean> {
  for (let offset = 0; offset < ports.each; offset++)
    for (const host of hosts) if (await isTaken(firstPortOf(slot) + offset, host)) return false;
  return true;
}
