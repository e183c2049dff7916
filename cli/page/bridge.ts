import { call, listen } from './api.js';

// Shows the Stately viewer in a frame and passes it the run. It never starts a machine.

const viewer = await call<string>('/api/viewer');
const { origin } = new URL(viewer);
const frame = Object.assign(document.createElement('iframe'), {
  src: viewer,
  title: 'The Stately inspector',
  className: 'viewer',
});
let stop = () => {};

// The viewer says this whenever it has loaded. It then knows nothing, so it is told everything anew.
addEventListener('message', (message) => {
  if (message.source !== frame.contentWindow || message.data?.type !== '@statelyai.connected') return;
  stop();
  stop = listen<unknown[]>('/api/stately', (messages) => {
    for (const each of messages) frame.contentWindow?.postMessage(each, origin);
  });
});
document.body.append(frame);
