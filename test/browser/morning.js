import { readFileSync } from 'node:fs';
import { repoWith } from '../driver.js';

// A night's work on a small shop, as its owner finds it: seventeen things need a person.

export const markup = '<img src=x onerror="window.hacked=1"><script>window.hacked=1</script>';
export const longId = 'move-the-customer-address-book-to-the-new-accounts-service';
export const longPath = `src/${'checkout-and-payment-providers/'.repeat(3)}a_file_with_a_very_long_name_and_no_place_to_break.js`;

export const question = [
  'Should shipping be free over 50 euros, or over 50 in any currency?',
  '',
  'I found three places that disagree:',
  ...['src/cart.js compares the total in cents', 'the banner says "free over €50"', 'the tests use dollars'].map(
    (each) => `  - ${each}`,
  ),
  '',
  `The rule is described at https://shop.example/${'handbook-of-shipping-rules/'.repeat(5)}index.html`,
  `This is text: ${markup}`,
].join('\n');

const files = {
  'package.json': '{ "type": "module", "scripts": { "test": "node test/cart.test.js" } }\n',
  'src/cart.js': `/** The total of a cart,\n * in cents. */\nexport function total(lines) {\n  return lines.reduce((sum, { cents, count }) => sum + cents * count, 0);\n}\n`,
  'db/schema.sql': 'CREATE TABLE products (\n-- comment\n  id INTEGER PRIMARY KEY,\n  name TEXT NOT NULL\n);\n',
  'test/cart.test.js': `import assert from 'node:assert';\nimport { total } from '../src/cart.js';\n\nassert.equal(total([{ cents: 250, count: 2 }]), 500);\n`,
  'agent.cjs': readFileSync(new URL('morning-agent.cjs', import.meta.url), 'utf8'),
};

const does = (id, title, script, more = {}) => ({ id, title, prompt: JSON.stringify(script), ...more });
const adds = (id) => ({ write: { [`src/pages/${id}.js`]: `export const name = '${id}';\n` } });
const breaksCart = { write: { 'src/cart.js': 'export const total = (lines) => lines.length;\n' } };
const mendsCart = { write: { 'src/cart.js': files['src/cart.js'], 'src/reports.js': '' } };
const discount = (body) => ({
  write: {
    'src/cart.js': files['src/cart.js'],
    'src/discount.js': `export const discounted = (cents, percent) => ${body};\n`,
  },
});
const after = (need, ...ids) => ids.map((id) => does(id, `Add the ${id} page`, [adds(id)], { needs: need }));

const search = {
  summary: 'Adds a search by name.\nAn index keeps it quick.',
  assumptions: ['Case does not matter.'],
  write: {
    'src/search.js': `/**\n * Finds products by name.\n */\nexport function search(products, query) {\n  const words = query.toLowerCase().split(/\\s+/);\n  // ${markup}\n  return products.filter(({ name }) => words.every((word) => name.includes(word))).slice(0, 20);\n}\n`,
    'db/schema.sql': `${files['db/schema.sql'].replace('-- comment\n', '')}CREATE INDEX by_name ON products (name);\n`,
    'test/cart.test.js': `${files['test/cart.test.js']}assert.equal(total([]), 0);\n`,
    [longPath]: `export const limit = 20; // ${'a_long_word_'.repeat(20)}\n`,
  },
};

const tasks = [
  ...['catalogue', 'cart', 'accounts'].map((id) => does(id, `Add the ${id}`, [adds(id)])),
  does(
    'discount',
    'Add a percentage discount',
    [breaksCart, discount('cents * (1 - percent / 100)'), discount('Math.max(0, cents * (1 - percent / 100))')],
    { review: 'reviewer', attempts: 3 },
  ),
  does('search', 'Search the catalogue by name', [search], { approve: true, needs: 'catalogue' }),
  does('shipping', 'Charge for shipping', [{ question }, adds('shipping')], { needs: 'cart' }),
  does('tax', 'Add tax to the total', [breaksCart], { needs: 'cart' }),
  ...['currency', 'gift-cards', 'returns'].map((id) =>
    does(id, `Support ${id}`, [{ question: `Which provider handles ${id}?` }, adds(id)]),
  ),
  ...['banner', 'footer', 'sitemap', longId].map((id) =>
    does(id, `Add the ${id.split('-').at(-1)}`, [adds(id)], { approve: true }),
  ),
  ...['rounding', 'bundles'].map((id) => does(id, `Handle ${id}`, [breaksCart])),
  does('strays', 'Tidy the orders', [adds('strays')], { files: ['docs/**'] }),
  does('payments', 'Take payments', [{ blocked: 'I need a test key for the provider.\nNone is in the repository.' }]),
  does('preview', 'Restyle the shop', [adds('preview')], {
    steps: [{ id: 'deploy', at: 'accept', run: 'echo https://preview.example/7', wait: true }],
  }),
  does('newsletter', 'Send a newsletter', [adds('newsletter')], {
    steps: [{ id: 'announce', at: 'landed', run: 'echo the mail server is down; exit 1' }],
  }),
  does('reports', 'Add sales reports', [{ ...breaksCart, usd: 2 }, mendsCart], { budget: 1, attempts: 2 }),
  ...after('shipping', 'checkout', 'tracking'),
  ...after('checkout', 'receipt', 'invoices'),
  ...after('search', 'wishlist', 'filters'),
  ...after('tax', 'ledger'),
];

/** The run has ended, and no engine is running. */
export async function morning() {
  const repo = await repoWith(files, { folder: 'shop' });
  const agents = { scripted: { command: 'node agent.cjs' }, reviewer: { command: 'node agent.cjs review' } };
  const plan = {
    name: 'shop',
    agent: 'scripted',
    agents,
    verify: 'node test/cart.test.js',
    attempts: 1,
    budget: 20,
    jobs: 4,
    tasks,
  };
  return { repo, run: await repo.run(plan) };
}
