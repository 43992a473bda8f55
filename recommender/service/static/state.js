// All that the page knows. It changes only through `update`, and everything on screen is drawn from it.

import { BLANK } from "./question.js";

export const state = {
  /** The table and the user's choices. */
  question: BLANK,
  /** How the service read the question's table: `{tableId, columns, target, task}`. */
  reading: null,
  /** The latest suggestions, which may be for an earlier question: `{question, html}`. */
  answer: null,
  /** Why a question has no answer: `{question, message}`. */
  failure: null,
  /** The key of the suggestion that the user chose, or null for the first. */
  suggestion: null,
  /**
   * This tab's searches, the newest first: `{id, question, label, job, progress, report, stopping, trouble, lost}`.
   * `trouble` says why the last poll failed, and `lost` why there is no point in another.
   */
  searches: [],
  /** The id of the search on show. */
  shown: null,
  starting: false,
  /** "needed" or "refused" while requests wait for the token. */
  signIn: null,
  /** What the last action has to say: `{message, isError}`. */
  notice: null,
};

const listeners = [];

export function subscribe(listener) {
  listeners.push(listener);
}

export function update(changes) {
  Object.assign(state, changes);
  for (const listener of listeners) listener();
}

export const shownSearch = () => state.searches.find((search) => search.id === state.shown);
export const isAnswered = () => state.answer?.question === state.question;
export const hasFailed = () => state.failure?.question === state.question;

export function complain(message) {
  update({ notice: { message, isError: true } });
}

/** An event handler whose failure is shown in words. */
export const guarded = (action) => async (event) => {
  try {
    await action(event);
  } catch (error) {
    complain(error.message);
  }
};
