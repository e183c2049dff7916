/** Nothing was lost: the base has every line that an agent wrote, or a person pushed or asked for, and every issue was told. */
export async function* auditLost({ project: { host, onForge, log }, team, pulls, comments }) {
  const lines = new Set((await onForge('grep', '--no-color', '', 'main')).split('\n'));
  const lacks = ([file, line]) => !lines.has(`main:${file}:${line}`);
  for (const [file, line] of team.wanted.filter(lacks)) yield `${file} lacks "${line}", which the team wanted`;
  for (const { task, about } of log.all('wrote').filter(({ about }) => lacks(about)))
    yield `${about[0]} lacks "${about[1]}", which the agent of ${task} wrote`;
  for (const { task, about } of log.all('lacked')) yield `${task} began without ${about}, which it needs`;

  const merged = new Set(pulls.filter(({ state }) => state === 'merged').map(({ title }) => title));
  for (const { number, part } of team.issues.values()) {
    if (!merged.has(`Add part ${part}`)) yield `issue ${number} has no merged pull request`;
    if (!/is merged/.test(comments.get(number))) yield `issue ${number} was not told of its merge`;
    if ((await host.issue(number)).state !== 'closed') yield `issue ${number} is open`;
  }
}
