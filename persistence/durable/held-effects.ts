import type { AnyActorLogic, AnyEventObject } from 'xstate';
import { isMachine } from './logics.js';

export const begin = { type: 'durable.begin' };

/** A machine's own `start` only starts its children, and a reducer has none. */
export const hasEffect = (logic: unknown): logic is AnyActorLogic =>
  typeof logic === 'object' && logic !== null && 'start' in logic && !isMachine(logic);

/**
 * The logic of one actor, changed so that it does nothing until `whenWritten` calls back. Events that come sooner wait
 * for that, and an actor that is stopped sooner never begins.
 */
export function heldBack(logic: AnyActorLogic, whenWritten: (go: () => void) => void): AnyActorLogic {
  let early: AnyEventObject[] | undefined = [];
  return {
    config: logic.config,
    getInitialSnapshot: logic.getInitialSnapshot.bind(logic),
    getPersistedSnapshot: logic.getPersistedSnapshot.bind(logic),
    restoreSnapshot: logic.restoreSnapshot?.bind(logic),
    // The effect begins in a transition, so that XState treats what it throws as that actor's error.
    start: (_, { self }) => whenWritten(() => self.getSnapshot().status === 'active' && self.send(begin)),
    transition(snapshot, event, scope) {
      if (!early) return logic.transition(snapshot, event, scope);
      if (event.type === 'xstate.stop') return { ...snapshot, status: 'stopped' };
      if (event !== begin) {
        early.push(event);
        return snapshot;
      }
      const waiting = early;
      early = undefined;
      logic.start?.(snapshot, scope);
      return waiting.reduce((state, each) => logic.transition(state, each, scope), snapshot);
    },
  };
}
