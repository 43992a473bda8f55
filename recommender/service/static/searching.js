// Starting searches, following them and stopping them. Only the user's Stop ever cancels one.

import { html, json, upload } from "./api.js";
import { resolved } from "./asking.js";
import { go } from "./navigation.js";
import { BLANK, questionFields } from "./question.js";
import { state, update } from "./state.js";
import { fileOf, recall, remember } from "./storage.js";

const POLL_MS = 300;
// For a search that is not on show, and for a service that is away.
const SLOW_POLL_MS = 1000;

const followed = new Set();

const find = (id) => state.searches.find((search) => search.id === id);
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));
const isGoing = (job) => job.status === "queued" || job.status === "running";

export const isActive = (search) => !search.lost && Boolean(search.job) && isGoing(search.job);

function amend(id, changes) {
  update({
    searches: state.searches.map((search) => (search.id === id ? { ...search, ...changes } : search)),
  });
}

function add(search) {
  const searches = [search, ...state.searches];
  remember(
    "searches",
    searches.filter(({ lost }) => !lost).map(({ id, question, label }) => ({ id, question, label })),
  );
  update({ searches });
}

export const recalledSearches = () => recall("searches") ?? [];

export async function startSearch(seconds) {
  const [question, asked] = [state.question, resolved()];
  const title = (field) =>
    (asked.offered[field].find(({ name }) => name === asked[field]) ?? asked.offered[field][0]).title;
  const choices = asked.changes.length;
  const steered = choices ? [`${choices} choice${choices > 1 ? "s" : ""} of yours`] : [];
  const label = [asked.target, title("model"), title("scoring"), ...steered].join(" · ");
  update({ starting: true, notice: null });
  try {
    const fields = [...questionFields(question, asked), ["search_seconds", seconds]];
    const { id } = (await json("v1/suggestions", upload(await fileOf(question.table), fields))).search;
    add({ id, question, label });
    if (question === state.question) go(question, id);
  } finally {
    update({ starting: false });
  }
}

/** The next poll sends it, so a Stop during an outage is not lost. */
export const stopSearch = (id) => amend(id, { stopping: true });

export function keepFollowing() {
  if (state.shown && !find(state.shown)) return add({ id: state.shown, question: BLANK, label: "" });
  for (const search of state.searches) {
    if (!followed.has(search.id) && isBehind(search)) follow(search.id);
  }
}

/** A report is fetched only when it is to be shown. */
function isBehind({ id, job, report, lost }) {
  return !lost && (!job || isGoing(job) || Boolean(job.result && !report && id === state.shown));
}

async function follow(id) {
  followed.add(id);
  while (isBehind(find(id))) {
    try {
      amend(id, { ...(await poll(find(id))), trouble: null });
    } catch (error) {
      amend(id, error.status === 404 ? { lost: error.message } : { trouble: error.message });
    }
    if (isBehind(find(id))) await pause(id === state.shown && !find(id).trouble ? POLL_MS : SLOW_POLL_MS);
  }
  followed.delete(id);
}

async function poll({ id, stopping }) {
  const path = `v1/searches/${id}`;
  const job = await json(path, { method: stopping ? "DELETE" : "GET" });
  if (id !== state.shown) return { job };
  if (isGoing(job)) return { job, progress: await html(`${path}/progress`) };
  return { job, report: job.result && (await html(`${path}/report`)) };
}
