// Starting a search, following it, and handing over its result.

import { call, download, html, json, Problem } from "./api.js";
import { $, copy, guarded, showError, showReport } from "./display.js";

const POLL_MS = 300;
// About half a minute, which is time enough for the service to restart.
const MOST_RETRIES = 30;
const INVITATION = "Start from these suggestions, and measure what they really gain on this table.";

// The search on show. Its id is in the address too, so a reload finds it again.
let current = null;

const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

function show(state, words) {
  $("search").hidden = false;
  $("search").dataset.state = state;
  // A screen reader reads out every assignment.
  if ($("search-status").textContent !== words) $("search-status").textContent = words;
  $("running").hidden = state !== "running" && state !== "stopping";
  $("downloads").hidden = state !== "result";
  $("start").textContent = { running: "Stop", stopping: "Stop", result: "Search again" }[state] ?? "Search";
  // Unlike `disabled`, this keeps the keyboard's place.
  $("start").ariaDisabled = state === "starting" || state === "stopping";
  $("seconds").readOnly = !$("running").hidden;
}

export const offerSearch = () => show("idle", INVITATION);

/** The question has changed. A search that this tab started has no reader left, but a linked one may. */
export function abandonSearch() {
  if (current?.active && current.id === sessionStorage.started) call(current.path, { method: "DELETE" }).catch(() => {});
  current = null;
  history.replaceState(null, "", location.pathname);
}

async function start(form) {
  const mine = (current = {});
  form.set("search_seconds", $("seconds").value);
  show("starting", "Starting the search…");
  let id;
  try {
    ({ id } = (await json("v1/suggestions", { method: "POST", body: form })).search);
  } catch (error) {
    if (current === mine) offerSearch();
    throw error;
  }
  if (current === mine) await follow((sessionStorage.started = id));
  else await call(`v1/searches/${id}`, { method: "DELETE" });
}

export async function follow(id) {
  const mine = (current = { id, path: `v1/searches/${id}`, active: true });
  history.replaceState(null, "", `#search=${id}`);
  for (let failures = 0; current === mine && mine.active; ) {
    try {
      // A Stop that an outage swallowed is sent again.
      if (mine.unsent) {
        await call(mine.path, { method: "DELETE" });
        mine.unsent = false;
        $("error").textContent = "";
      }
      await refresh(mine);
      failures = 0;
      await pause(POLL_MS);
    } catch (error) {
      if (current !== mine) return;
      if ([0, 502, 503, 504].includes(error.status) && ++failures <= MOST_RETRIES) {
        show("running", "The service cannot be reached. Trying again…");
        await pause(1000);
      } else {
        mine.active = false;
        const unreachable = failures > MOST_RETRIES;
        // An earlier search's report would pass for this one's.
        $("answer").querySelector(".report:has(.course)")?.remove();
        show("idle", unreachable ? "Reload this page when the service is back." : "The search has no result.");
        showError(error);
      }
    }
  }
}

async function refresh(mine) {
  const job = await json(mine.path);
  const going = job.status === "queued" || job.status === "running";
  if (job.status === "failed") throw new Problem(`The search failed. ${job.error}`, 500);
  const view = going || job.result ? await html(`${mine.path}/${going ? "progress" : "report"}`) : null;
  if (current !== mine) return;
  mine.active = going;
  if (going) {
    $("fraction").value = job.progress?.fraction ?? 0;
    $("progress").innerHTML = view;
    $("seconds").value = job.seconds;
    if (mine.stopping) show("stopping", "Stopping…");
    else if (job.status === "queued") show("running", `Waiting for other searches to end: ${job.waiting + 1} ahead.`);
    else show("running", "Searching. You can stop at any time and keep the best so far.");
  } else if (view) {
    showReport(view);
    show("result", job.status === "done" ? "The search is done." : "Stopped. This is the best that it found.");
  } else {
    show("idle", "The search was stopped before it had measured anything.");
  }
}

/** `question` gives the form to send. */
export function wireSearch(question) {
  $("search-form").addEventListener("submit", (event) => event.preventDefault());
  $("search-form").addEventListener("submit", guarded(async () => {
    if ($("start").ariaDisabled === "true") return;
    if (!current?.active) return start(question());
    current.stopping = true;
    show("stopping", "Stopping…");
    const mine = current;
    await call(mine.path, { method: "DELETE" }).catch((error) => {
      mine.unsent = true;
      throw error;
    });
  }));
  $("copy").addEventListener("click", guarded(async () => {
    await copy($("answer").querySelector(".code pre").textContent, $("copy"));
  }));
  for (const button of document.querySelectorAll("[data-download]")) {
    button.addEventListener("click", guarded(() => download(`${current.path}/${button.dataset.download}`)));
  }
}
