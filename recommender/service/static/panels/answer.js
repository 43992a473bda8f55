// The service's report, with the page's own controls added to it.

import { revise } from "../navigation.js";
import { withRejection } from "../question.js";
import { guarded, hasFailed, shownSearch, state, update } from "../state.js";
import { $, button, changeDetector, element, listed, setText } from "./elements.js";
import { copy, save } from "./files.js";

const reportChanged = changeDetector();

export function drawAnswer() {
  const search = shownSearch();
  const answer = state.question.table && state.answer;
  const text = search?.report ?? answer?.html;
  if (reportChanged(text)) {
    $("answer").replaceChildren(...(text ? [steerable(text)] : []));
    chooseAgain();
  }
  // Only a report on the table in the form can be steered.
  const about = search?.report ? search.question : answer?.question;
  const isOwn =
    Boolean(about?.table) &&
    about.table.id === state.reading?.tableId &&
    about.table.id === state.question.table?.id;
  $("answer").classList.toggle("steerable", isOwn);
  setText($("caption"), search?.report ? searchCaption(search) : answer ? answerCaption(answer) : "");
}

function searchCaption({ question, job }) {
  return question.table
    ? ""
    : `This search${job.file ? ` of ${job.file}` : ""} came by a link. To change or repeat it, choose its table above.`;
}

function answerCaption({ question }) {
  if (hasFailed())
    return `This is the earlier answer for ${question.table.name}, from before your last change.`;
  const { suggestion } = state;
  const isLost = suggestion && offers().length && !offerOf(suggestion);
  return isLost ? "The suggestion that you chose is no longer offered, so the first is shown." : "";
}

function steerable(text) {
  // The page has its own stylesheet, and its content policy would refuse that of an earlier version's report.
  const report = new DOMParser()
    .parseFromString(text.replace(/<style>.*?<\/style>/s, ""), "text/html")
    .querySelector(".report");
  for (const code of report.querySelectorAll(".code pre")) {
    const copier = button(
      "Copy",
      guarded(() => copy(code.textContent, copier)),
    );
    const saver = button("Download", () => save({ name: "preprocess.py", text: code.textContent }));
    code.before(element("p", { className: "bar script-actions" }, copier, saver));
  }
  for (const step of report.querySelectorAll("[data-method]")) {
    const shown = {
      method: step.dataset.method,
      columns: JSON.parse(step.dataset.columns),
      words: step.textContent.trim(),
    };
    const ariaLabel = `Reject “${shown.words}”${shown.columns.length ? ` for ${listed(shown.columns)}` : ""}`;
    step.append(button("Reject", (event) => reject(event, shown), { className: "small reject", ariaLabel }));
  }
  return report;
}

function reject(event, step) {
  // The second click of a double click could meet a step of the new answer.
  if (event.detail > 1) return;
  revise(
    withRejection(
      state.question,
      step,
      state.reading.columns.map(({ name }) => name),
    ),
  );
  // The button is about to go, and this one takes the rejection back.
  $("changes").lastElementChild?.querySelector("button").focus();
}

const offers = () => [...$("answer").querySelectorAll("[data-suggestion]")];
const offerOf = (key) => offers().find((offer) => offer.dataset.suggestion === key);

function chooseAgain() {
  const offer = state.suggestion && offerOf(state.suggestion);
  if (offer) offer.querySelector("input").checked = true;
}

$("answer").addEventListener("change", ({ target }) => {
  const offer = target.closest("[data-suggestion]");
  if (offer) update({ suggestion: offer === offers()[0] ? null : offer.dataset.suggestion });
});
