import type { Client, Connection } from '@temporalio/client';
import { messageOf, Refusal } from '../../plan/refusal.js';
import { codeOf } from '../files.js';

const packagesOf = {
  coordinator: '@temporalio/client @temporalio/envconfig',
  worker: '@temporalio/client @temporalio/envconfig @temporalio/worker @temporalio/workflow @temporalio/activity',
};
type Role = keyof typeof packagesOf;

/** Temporal's packages are optional, so every import of them goes through here. */
export async function needing<Loaded>(role: Role, load: () => Promise<Loaded>): Promise<Loaded> {
  return load().catch((error) => {
    if (!String(codeOf(error)).endsWith('MODULE_NOT_FOUND')) throw error;
    throw new Refusal(
      'environment',
      `A ${role} needs Temporal's packages, which are not installed with ashore.`,
      `Install them beside it (with -g if ashore is global): npm install ${packagesOf[role]}`,
    );
  });
}

interface Address {
  temporal: string;
  /** A run keeps its first namespace, whatever a later shell's settings say. */
  namespace?: string;
}

/** The namespace, TLS and API key are Temporal's own settings. Only the address is ours. */
export async function settingsFor(role: Role, address: Address) {
  const { loadClientConnectConfig } = await needing(role, () => import('@temporalio/envconfig'));
  const { namespace = 'default', connectionOptions } = loadClientConnectConfig();
  return { namespace: address.namespace ?? namespace, connection: { ...connectionOptions, address: address.temporal } };
}

export interface Server {
  sdk: typeof import('@temporalio/client');
  connection: Connection;
  client: Client;
}

/** The client connects on its first call, and reconnects as needed. */
export async function serverAt(role: Role, address: Address): Promise<Server> {
  const sdk = await needing(role, () => import('@temporalio/client'));
  const settings = await settingsFor(role, address);
  const channelArgs = { 'grpc.max_reconnect_backoff_ms': 2000 };
  const connection = sdk.Connection.lazy({ ...settings.connection, channelArgs });
  return { sdk, connection, client: new sdk.Client({ connection, namespace: settings.namespace }) };
}

/** gRPC's DEADLINE_EXCEEDED and UNAVAILABLE, whose messages differ each time. */
const noAnswerCodes: unknown[] = [4, 14];

/** The SDK wraps the reason in an error that says only which call failed. */
export function causeOf(error: unknown): string {
  if (error instanceof Error && error.cause) return causeOf(error.cause);
  return noAnswerCodes.includes(codeOf(error)) ? 'the Temporal server does not answer' : messageOf(error).trim();
}

export async function requireServer(role: Role, address: Address, remedy = ''): Promise<void> {
  const { connection, client } = await serverAt(role, address);
  const { namespace } = client.options;
  try {
    await connection.ensureConnected();
    await connection.withDeadline(Date.now() + 10_000, () =>
      connection.workflowService.describeNamespace({ namespace }),
    );
  } catch (error) {
    throw new Refusal(
      'environment',
      `The namespace "${namespace}" of the Temporal server at ${address.temporal} cannot be reached: ${causeOf(error)}`,
      `Check the address, TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and TEMPORAL_TLS, or start a server.${remedy}`,
    );
  } finally {
    await connection.close();
  }
}
