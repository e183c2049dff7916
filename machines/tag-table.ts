// `npm run generate` writes this file from the charts: the states that have each tag.
export const tagTable = {
  accepting: {"task":["accepting"]},
  advancing: {"landing":["advancing"]},
  allocating: {"task":["allocating"]},
  answered: {"task":["answered"]},
  answering: {"delivery":["answering"]},
  atRest: {"run":["starting.refused","waiting","blocked","done"],"steps":["undelivered"],"issue":["following"]},
  awaitsAnswer: {"task":["executing.waiting.question"]},
  awaitsApproval: {"task":["accepting.ruling","accepting.approving"]},
  awaitsClaim: {"task":["executing.waiting.manual"]},
  awaitsRuling: {"task":["accepting.ruling"]},
  awaitsSignal: {"steps":["awaitingSignal"]},
  backingOff: {"task":["allocating.waiting","executing.waiting.fault","executing.waiting.commit","accepting.remaking.waiting","accepting.waiting"],"steps":["waiting"],"check":["waiting"],"reading":["waiting"]},
  basing: {"task":["allocating.basing"]},
  blocked: {"run":["blocked"],"task":["blocked"],"steps":["blocked"],"wave":["blocked"],"finish":["blocked"]},
  busy: {"steps":["queued","locating","preparing","clearing","running","waiting","stopping"],"delivery":["looking","building","checking","publishing","probing","probingParting","attending","calling","replying","merging"]},
  checkedOut: {"landing":["checkedOut"]},
  checksBase: {"run":["starting.checking"]},
  checksTip: {"run":["checking"]},
  choosing: {"check":["choosing"]},
  claimable: {"task":["pending","executing.waiting.fault","executing.waiting.manual"]},
  claimed: {"task":["executing.waiting.claimed"]},
  committed: {"archive":["movingRefs","releasing","movingFolder"]},
  committing: {"task":["executing.committing"]},
  delivered: {"delivery":["delivered"]},
  done: {"run":["done"],"issue":["closed"],"finish":["finished"]},
  ended: {"lifecycle":["reloading","failed","closed"]},
  executing: {"task":["executing"]},
  finished: {"task":["landed","answered","skipped"],"wave":["passed"]},
  fixing: {"wave":["fixing"]},
  heldUp: {"task":["executing.waiting.limit","executing.waiting.budget","executing.waiting.login"],"steps":["heldUp"],"reading":["heldUp"]},
  idle: {"lifecycle":["idle"]},
  inLine: {"steps":["inLine"],"landing":["inLine"]},
  inMergeQueue: {"task":["accepting.landing"]},
  keepsPlace: {"landing":["queued","advancing","stopping"]},
  landed: {"task":["landed"],"landing":["landed"]},
  lending: {"task":["executing.lending"]},
  needsPerson: {"task":["executing.waiting.manual","executing.waiting.claimed","executing.waiting.question","accepting.ruling","accepting.approving"],"steps":["awaitingSignal","blocked"]},
  obstructed: {"delivery":["waiting"],"issue":["waiting"],"finish":["waiting"]},
  open: {"delivery":["open","answering"],"finish":["open"]},
  overtaken: {"delivery":["overtaken"],"finish":["outdated"]},
  pastMerging: {"delivery":["retiring","absorbing","withdrawing","delivered","withdrawn"]},
  pending: {"task":["pending"],"wave":["pending","fixing","reopened"]},
  planning: {"task":["allocating.planning"]},
  preparing: {"task":["allocating.preparing"],"check":["preparing"]},
  queued: {"task":["allocating.queued","reverting.queued"],"landing":["queued"],"delivery":["queued"]},
  quiet: {"task":["allocating.queued","allocating.basing","executing.clearing","executing.committing","accepting.refreshing","accepting.inspecting","accepting.comparing","accepting.assessing","accepting.remaking.refreshing","reverting.queued"],"steps":["undelivered","inLine","queued","locating","preparing","clearing","stopping","passed","failed","stopped"],"delivery":["queued","looking","building","checking","probing","probingParting","attending","retiring","absorbing","answering","withdrawing","withdrawn"],"wave":["gathering","attributing"]},
  refused: {"run":["starting.refused"]},
  reloading: {"lifecycle":["reloading"]},
  reopened: {"wave":["reopened"]},
  repairing: {"task":["executing.remediating"]},
  reverting: {"task":["reverting"]},
  runsJob: {"task":["executing.implementing","executing.remediating"],"steps":["running"],"check":["running"],"reading":["running"]},
  runsSteps: {"task":["allocating.planning","accepting.stepping"]},
  scheduling: {"run":["running"],"lifecycle":["serving","idle"]},
  skipped: {"task":["skipped"]},
  starting: {"run":["starting"]},
  stopping: {"task":["allocating.stopping","executing.stopping","accepting.stopping","reverting.stopping"],"lifecycle":["stopping","reloading","failed","closed"]},
  stopsExecutor: {"task":["executing.stopping"]},
  verifying: {"task":["accepting.verifying"]},
  withdrawn: {"delivery":["withdrawn"]},
  yielding: {"task":["accepting.yielding"]},
};

/** The states that each stored machine can be in. */
export interface Paths {
  run: 'starting.resolving' | 'starting.checking' | 'starting.checked' | 'starting.refused' | 'starting.branching' | 'starting.branched' | 'running' | 'checking' | 'checked' | 'waiting' | 'blocked' | 'done';
  wave: 'pending' | 'admitted' | 'gathering' | 'gathered' | 'reviewing' | 'failed' | 'attributing' | 'fixing' | 'blocked' | 'passed' | 'reopened';
  task: 'pending' | 'allocating.queued' | 'allocating.planning' | 'allocating.probing' | 'allocating.collecting' | 'allocating.basing' | 'allocating.preparing' | 'allocating.waiting' | 'allocating.stopping' | 'executing.starting' | 'executing.lending' | 'executing.clearing' | 'executing.cleared' | 'executing.implementing' | 'executing.remediating' | 'executing.stopping' | 'executing.committing' | 'executing.committed' | 'executing.asked' | 'executing.waiting.fault' | 'executing.waiting.commit' | 'executing.waiting.limit' | 'executing.waiting.budget' | 'executing.waiting.login' | 'executing.waiting.manual' | 'executing.waiting.claimed' | 'executing.waiting.question' | 'accepting.starting' | 'accepting.regenerating' | 'accepting.refreshing' | 'accepting.inspecting' | 'accepting.comparing' | 'accepting.hooking' | 'accepting.verifying' | 'accepting.proving' | 'accepting.previewing' | 'accepting.retesting' | 'accepting.questioning' | 'accepting.judging' | 'accepting.ruling' | 'accepting.assessing' | 'accepting.reviewing' | 'accepting.stepping' | 'accepting.approving' | 'accepting.gatesDue' | 'accepting.hookingDue' | 'accepting.provingDue' | 'accepting.previewingDue' | 'accepting.retestingDue' | 'accepting.assessingDue' | 'accepting.reviewingDue' | 'accepting.steppingDue' | 'accepting.approvingDue' | 'accepting.answeringDue' | 'accepting.answering' | 'accepting.landing' | 'accepting.conflicted' | 'accepting.yielding' | 'accepting.checksFailed' | 'accepting.remaking.refreshing' | 'accepting.remaking.generating' | 'accepting.remaking.waiting' | 'accepting.waiting' | 'accepting.stopping' | 'reverting.starting' | 'reverting.following' | 'reverting.queued' | 'reverting.landing' | 'reverting.stopping' | 'reverting.settled' | 'judged' | 'stuck' | 'corrected' | 'halted' | 'blocked' | 'landed' | 'answered' | 'skipped';
  finish: 'routing' | 'merging' | 'checking' | 'confirming' | 'publishing' | 'reconfirming' | 'published' | 'finished' | 'open' | 'waiting' | 'blocked' | 'outdated';
  delivery: 'queued' | 'looking' | 'seen' | 'building' | 'built' | 'proposed' | 'ready' | 'checking' | 'checked' | 'publishing' | 'outrun' | 'troubled' | 'probing' | 'probingParting' | 'attending' | 'attended' | 'calling' | 'replying' | 'published' | 'merging' | 'arrived' | 'retiring' | 'absorbing' | 'open' | 'answering' | 'waiting' | 'withdrawing' | 'delivered' | 'overtaken' | 'withdrawn';
  issue: 'following' | 'obeying' | 'telling' | 'closing' | 'waiting' | 'closed';
  steps: 'next' | 'undelivered' | 'inLine' | 'queued' | 'locating' | 'located' | 'preparing' | 'clearing' | 'running.attending' | 'running.stopping' | 'ran' | 'awaitingSignal' | 'concluding' | 'failing' | 'blocked' | 'heldUp' | 'waiting' | 'stopping' | 'halted' | 'passed' | 'failed' | 'stopped';
  remediation: 'claiming' | 'running' | 'stopping' | 'settling' | 'settled' | 'stale';
  review: 'reviewing' | 'heard' | 'criticising' | 'tallied' | 'challenging' | 'settled' | 'stopping' | 'passed' | 'failed' | 'noVerdict' | 'gaveOut' | 'stopped';
  reading: 'queued' | 'preparing' | 'clearing' | 'running.attending' | 'running.stopping' | 'unanswered' | 'heldUp' | 'waiting' | 'stopping' | 'answered' | 'silent' | 'gaveOut' | 'stopped';
  landing: 'queued' | 'merging' | 'built' | 'regenerating' | 'checking' | 'inLine' | 'confirming' | 'advancing' | 'checkedOut' | 'stopping' | 'landed' | 'conflicted' | 'failed' | 'stopped';
  check: 'choosing' | 'queued' | 'preparing' | 'judging' | 'locking' | 'running' | 'probing' | 'waiting' | 'stopping' | 'passed' | 'failed' | 'gaveOut' | 'stopped';
}
