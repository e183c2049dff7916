const address = new URLSearchParams(location.search);
const token = address.get('token') ?? '';

/** Set if the page shows another run than the inspector's own. */
export const otherRun = address.get('run') ?? undefined;

export const urlOf = (path: string, query: Record<string, string> = {}) =>
  `${path}?${new URLSearchParams({ token, ...(otherRun !== undefined && { run: otherRun }), ...query })}`;

/** The page for the run with this id, or with none for the inspector's own. */
export const urlOfRun = (run?: string) => `/?${new URLSearchParams({ token, ...(run !== undefined && { run }) })}`;

/** The inspector has answered, and says what is wrong. Any other failure means that it could not be reached. */
export class Refused extends Error {}

export async function call<Result>(path: string, query?: Record<string, string>, body?: object): Promise<Result> {
  const response = await fetch(urlOf(path, query), body && { method: 'POST', body: JSON.stringify(body) });
  if (response.status === 403 || response.status === 404) throw new Refused(await response.text());
  const data = await response.json();
  if (!response.ok) throw new Refused(`${data.error.message} ${data.error.remedy}`);
  return data;
}

interface Listener<Message> {
  /** Runs before each try to connect. */
  prepare?(): Promise<unknown>;
  onMessage(message: Message): void;
  onLost?(cause: unknown): void;
}

/** Listens to server-sent events. It reconnects by itself, because browsers give up after some failures. */
export function listen<Message>(path: string, { prepare, onMessage, onLost }: Listener<Message>): () => void {
  let source: EventSource | undefined;
  let isStopped = false;
  function retry(cause: unknown): void {
    source?.close();
    if (isStopped) return;
    onLost?.(cause);
    setTimeout(connect, 700);
  }
  async function connect(): Promise<void> {
    try {
      await prepare?.();
    } catch (error) {
      return retry(error);
    }
    if (isStopped) return;
    source = new EventSource(urlOf(path));
    source.onmessage = ({ data }) => onMessage(JSON.parse(data));
    source.onerror = retry;
  }
  connect();
  return () => {
    isStopped = true;
    source?.close();
  };
}
