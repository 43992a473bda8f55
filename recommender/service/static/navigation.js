// The browser's history. Each entry has a question and perhaps a search, which the address names.

import { BLANK } from "./question.js";
import { complain, state, update } from "./state.js";
import { newId, recall, remember } from "./storage.js";

const BROKEN_LINK = "This link names no search. It may have been cut short, so copy it again in full.";

// The question is not in the entry itself, because browsers limit how often an entry may be rewritten.
function arrive(question, shown) {
  remember(`question ${history.state}`, question);
  update({ question, shown, notice: null });
}

/** Back leads to what was on show before. */
export function go(question, shown = null) {
  history.pushState(newId(), "", shown ? `#search=${shown}` : location.pathname);
  arrive(question, shown);
}

/** A change of options needs no entry of its own, unless it would replace a search. */
export function revise(question) {
  if (state.shown) go(question);
  else arrive(question, null);
}

/** Show what the address and its entry say. A search from elsewhere comes without this tab's table. */
export function followAddress() {
  const id = location.hash.match(/^#search=([0-9a-f]{32})/)?.[1] ?? null;
  const isBroken = location.hash !== "" && !id;
  if (!history.state || isBroken)
    history.replaceState(history.state ?? newId(), "", id ? `#search=${id}` : location.pathname);
  const linked = id ? (state.searches.find((search) => search.id === id)?.question ?? BLANK) : state.question;
  const question = recall(`question ${history.state}`) ?? linked;
  // An equal question keeps its answer.
  arrive(JSON.stringify(question) === JSON.stringify(state.question) ? state.question : question, id);
  if (isBroken) complain(BROKEN_LINK);
}
