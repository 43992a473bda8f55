// The search on show, and the list of this tab's others.

import { attachment } from "../api.js";
import { go } from "../navigation.js";
import { isActive, startSearch, stopSearch } from "../searching.js";
import { guarded, isAnswered, shownSearch, state } from "../state.js";
import { $, changeDetector, fromTemplate, setText } from "./elements.js";
import { copy, save } from "./files.js";

const INVITATION = "A search starts from the suggestions below, and measures what they really gain.";
const progressChanged = changeDetector();
const listChanged = changeDetector();

export function drawSearches() {
  const search = shownSearch();
  const active = Boolean(search) && isActive(search);
  $("search").hidden = !search && !(state.question.table && state.answer);
  setText(
    $("search-status"),
    state.starting ? "Starting the search…" : search ? inWords(search) : INVITATION,
  );
  $("search-controls").hidden = !state.question.table;
  setText($("start"), search?.job && !active ? "Search again" : "Search");
  // Unlike `disabled`, this keeps the keyboard's place.
  $("start").ariaDisabled = !canStart();

  $("running").hidden = !active;
  $("stop").ariaDisabled = Boolean(search?.stopping);
  $("fraction").value = search?.job?.progress?.fraction ?? 0;
  // This is the service's own markup, in which it has escaped the user's text.
  if (progressChanged(search?.progress)) $("progress").innerHTML = search?.progress ?? "";

  $("result").hidden = !search?.report;
  $("to-suggestions").hidden = !state.question.table;
  const expires = search?.job?.expires_at;
  setText(
    $("expiry"),
    expires ? `The service keeps this result until ${moment(expires)}. Download what you need.` : "",
  );
  drawList();
}

function canStart() {
  const search = shownSearch();
  const occupied = search && !search.lost && (!search.job || isActive(search));
  return isAnswered() && !state.starting && !occupied;
}

const moment = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

function inWords({ question, job, stopping, trouble, lost }) {
  const goOn = question.table ? "“Search again” starts it anew." : "Choose its table to search again.";
  if (lost)
    return `${lost} ${question.table ? "“Search” starts a new one." : "Check the link, or choose a table."}`;
  if (state.signIn) return "Enter the token to see this search.";
  if (trouble) return `${trouble} This page keeps trying.`;
  if (!job) return "Looking for the search…";
  if (job.status === "failed") return `The search failed. ${job.error}`;
  const found = !job.result
    ? "Nothing was measured."
    : isMeasured(job)
      ? "This is the best that it found."
      : "Its result is unmeasured.";
  if (job.service_stopped) return `The service was shut down during this search. ${found} ${goOn}`;
  if (job.status === "cancelled") return `Stopped on request. ${found}`;
  if (job.status === "done")
    return isMeasured(job) ? "The search is done." : `The time ran out. ${found} Give it more seconds.`;
  if (stopping) return "Stopping…";
  if (job.status === "queued") return `Waiting for other searches to end: ${job.waiting + 1} ahead.`;
  return `Searching${job.file ? ` ${job.file}` : ""} for up to ${job.seconds} seconds.`;
}

const isMeasured = ({ result }) => Boolean(result.measured || result.comparison);

function inBrief({ job, stopping, lost }) {
  if (lost) return "expired";
  if (job.service_stopped) return "the service was shut down";
  const going = stopping ? "stopping" : null;
  return (
    { queued: going ?? "waiting", running: going ?? "running", cancelled: "stopped" }[job.status] ??
    job.status
  );
}

function drawList() {
  // A link that led nowhere is not worth listing.
  const searches = state.searches.filter(({ lost, question }) => !lost || question.table);
  $("searches").hidden = searches.every(({ id }) => id === state.shown);
  const list = $("searches").querySelector("ul");
  if (listChanged(...searches.map(({ id }) => id))) list.replaceChildren(...searches.map(makeItem));
  searches.forEach((search, place) => {
    const [link, note, stop] = list.children[place].children;
    const { id, question, label, job } = search;
    setText(
      link,
      [question.table?.name ?? job?.file, label || job?.result?.target].filter(Boolean).join(": ") ||
        "A linked search",
    );
    link.ariaCurrent = id === state.shown;
    setText(
      note,
      job
        ? `${moment(job.created_at)} · ${job.seconds} s · ${inBrief(search)}`
        : search.lost
          ? "expired"
          : "",
    );
    stop.hidden = !isActive(search) || id === state.shown;
  });
}

function makeItem({ id }) {
  const item = fromTemplate("search-item");
  item.querySelector("a").href = `#search=${id}`;
  item.querySelector("button").onclick = () => stopSearch(id);
  return item;
}

// The second click of a double click may land on whatever the first one brought up.
$("search").addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

$("search-form").addEventListener(
  "submit",
  guarded(async (event) => {
    event.preventDefault();
    if (canStart()) await startSearch($("seconds").value);
  }),
);
$("stop").addEventListener("click", () => stopSearch(state.shown));
$("to-suggestions").addEventListener("click", () => go(state.question));

$("copy").addEventListener(
  "click",
  guarded(() => copy($("answer").querySelector(".code pre").textContent, $("copy"))),
);
for (const button of document.querySelectorAll("[data-download]")) {
  button.addEventListener(
    "click",
    guarded(async () => save(await attachment(`v1/searches/${state.shown}/${button.dataset.download}`))),
  );
}
