const token = new URLSearchParams(location.search).get('token') ?? '';

export const urlOf = (path: string, query: Record<string, string> = {}) =>
  `${path}?${new URLSearchParams({ token, ...query })}`;

export async function call<Result>(path: string, query?: Record<string, string>, body?: object): Promise<Result> {
  const response = await fetch(urlOf(path, query), body && { method: 'POST', body: JSON.stringify(body) });
  const data = await response.json();
  if (!response.ok) throw new Error(`${data.error.message} ${data.error.remedy}`);
  return data;
}

/** Listens to server-sent events. It reconnects by itself, because browsers give up after some failures. */
export function listen<Message>(path: string, onMessage: (message: Message) => void, onLost = () => {}): () => void {
  let timer: ReturnType<typeof setTimeout> | undefined;
  let source: EventSource;
  const connect = () => {
    source = new EventSource(urlOf(path));
    source.onmessage = ({ data }) => onMessage(JSON.parse(data));
    source.onerror = () => {
      source.close();
      onLost();
      timer = setTimeout(connect, 700);
    };
  };
  connect();
  return () => {
    clearTimeout(timer);
    source.close();
  };
}
