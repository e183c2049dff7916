import { Prose, TaskLink } from '../parts/links.js';
import { Scroller } from '../parts/pane.js';
import { toView, useLink } from '../route.js';
import { usePage } from '../store.js';

export function Unknown({ id, error }: { id: string; error: string }) {
  const link = useLink();
  const renamed = usePage(({ tasks }) => [...tasks.values()].find(({ formerly }) => formerly?.includes(id))?.id);
  const meant = renamed ?? /Did you mean "(.+?)"\?/.exec(error)?.[1];
  return (
    <Scroller label="No such task" class="page">
      <h2>This run has no task “{id}”</h2>
      {meant === undefined ? (
        !error.includes('has no task') && <Prose text={error} />
      ) : (
        <p>
          {renamed ? 'It was renamed to' : 'Did you mean'} <TaskLink id={meant} />
        </p>
      )}
      <p>
        <a href={link({ ...toView('overview'), task: undefined })}>Go to the overview</a>
      </p>
    </Scroller>
  );
}
