import { createRequire } from 'node:module';
import { cpuOfTree } from '../usage.js';
import { step, stepsEach, timeMachines } from './steps.js';

const order = JSON.parse(process.argv[2]);
const { DBOS } = createRequire(import.meta.url)(order.sdk);

const workflow = DBOS.registerWorkflow(
  async () => {
    let sum = 0;
    for (let index = 0; index < stepsEach; index++) sum += await DBOS.runStep(step, { name: `step${index}` });
    return sum;
  },
  { name: 'steps' },
);

// With no exporter and no key for its hosted service, DBOS talks to this database alone.
DBOS.setConfig({ name: 'bench', systemDatabaseUrl: order.url, enableOTLP: false, logLevel: 'error' });
await DBOS.launch();
const figures = await timeMachines(
  order,
  (id) => DBOS.withNextWorkflowID(id, workflow),
  () => cpuOfTree(order.server),
);
await DBOS.shutdown();
console.log(JSON.stringify(figures));
