// What the page has to say about the question, the token and the last action.

import { signIn } from "../api.js";
import { resolved, retry } from "../asking.js";
import { hasFailed, isAnswered, shownSearch, state } from "../state.js";
import { $, changeDetector, listed, setText } from "./elements.js";

const errorChanged = changeDetector();
const signInChanged = changeDetector();
const questionChanged = changeDetector();

export function drawMessages() {
  const { question, notice } = state;
  const failure = hasFailed() ? state.failure.message : "";
  const error = notice?.isError ? notice.message : failure;
  setText($("error"), error);
  $("retry").hidden = !failure || error !== failure;
  if (errorChanged(error) && error) reveal(error);

  setText($("notice"), notice && !notice.isError ? notice.message : "");
  if (questionChanged(question, state.reading)) setText($("set-aside"), setAside());

  // A search's report does not wait for the suggestions.
  const busy = Boolean(question.table) && !shownSearch()?.report && !isAnswered() && !hasFailed();
  $("answer").ariaBusy = busy;
  setText($("status"), busy && !state.signIn ? "Reading the table…" : "");
  drawSignIn();
}

function reveal(error) {
  const labels = [...$("reading").querySelectorAll("label > span")];
  if (labels.some((label) => error.includes(`“${label.textContent}`))) $("reading").open = true;
  if (error.includes("“Columns”")) $("columns").open = true;
  $("problem").scrollIntoView({ block: "nearest" });
}

function setAside() {
  const absent = resolved()?.absent ?? [];
  if (!absent.length) return "";
  return `This table has no ${listed(absent.map((name) => `“${name}”`))}, so what you chose there is set aside.`;
}

function drawSignIn() {
  setText($("token-error"), state.signIn === "refused" ? "That token was refused." : "");
  const hadFocus = $("sign-in").contains(document.activeElement);
  $("sign-in").hidden = !state.signIn;
  if (!signInChanged(Boolean(state.signIn))) return;
  $("token").value = "";
  if (state.signIn) $("token").focus();
  else if (hadFocus) $("file").focus();
}

$("retry").addEventListener("click", retry);
$("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  signIn($("token").value);
});
