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

// The viewer sends this each time it loads. It has no state then, so replay everything.
addEventListener('message', (message) => {
  if (message.source !== frame.contentWindow || message.data?.type !== '@statelyai.connected') return;
  stop();
  stop = listen<unknown[]>('/api/stately', {
    onMessage(messages) {
      for (const each of messages) frame.contentWindow?.postMessage(each, origin);
    },
  });
});
document.body.append(frame);
