import { until } from '../../driver.js';

/** Plays a runner of Gitea Actions for a host's repository. It runs nothing, and reports what it is told to. */
export async function runnerFor(host) {
  const headers = { 'content-type': 'application/json' };
  async function call(method, body) {
    const url = `${host.server.url}/api/actions/runner.v1.RunnerService/${method}`;
    const answer = await fetch(url, { method: 'POST', headers, body: JSON.stringify(body) });
    if (!answer.ok) throw new Error(`${method}: ${answer.status} ${await answer.text()}`);
    return answer.json();
  }
  const { token } = await host.api('POST', '/actions/runners/registration-token');
  const { runner } = await call('Register', { name: 'played', token, labels: ['any'] });
  Object.assign(headers, { 'x-runner-uuid': runner.uuid, 'x-runner-token': runner.token });

  return {
    async failsJob(lines) {
      const { id } = await until(async () => (await call('FetchTask', {})).task, 'a job');
      const time = new Date().toISOString();
      await call('UpdateLog', { taskId: id, rows: lines.map((content) => ({ time, content })), noMore: true });
      await call('UpdateTask', { state: { id, result: 'RESULT_FAILURE', stoppedAt: time } });
    },
  };
}
