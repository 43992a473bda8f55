// The question: a file and its options. Any change asks again at once.

import { call, html, json } from "./api.js";
import { $, guarded, showReport } from "./display.js";
import { abandonSearch, follow, offerSearch, wireSearch } from "./search.js";

const columnLists = [$("target"), ...document.querySelectorAll(".of-columns")];
const chosen = new Map();
let file = null;
let asking = null;
// What the target holds, or null when that has to be asked again.
let task = null;

const fitting = (list) => [...list.options].filter((option) => !option.disabled);

function question() {
  if (!file) throw new Error("Choose the table again first. The service does not keep it.");
  const form = new FormData($("question"));
  form.set("file", file);
  // The task's default goes unsaid, so that the answer can tell when the task was only a guess.
  if (fitting($("scoring"))[0].selected) form.delete("scoring");
  const kinds = form.get("kind").split(/\r?\n/);
  form.delete("kind");
  for (const kind of kinds) form.append("kind", kind.trim());
  return form;
}

function listColumns(names, target) {
  for (const list of columnLists) {
    // The values are given too, because an option would otherwise tidy its text into one.
    const options = names.map((name) => new Option(name, name, false, chosen.get(list)?.includes(name)));
    const optional = list !== $("target") && !list.multiple;
    list.replaceChildren(...(optional ? [new Option("none", "")] : []), ...options);
  }
  if (!names.includes(chosen.get($("target"))?.[0])) $("target").value = target;
}

/** The file is about to be read anew. Choices of columns that are still there afterwards are restored. */
function forgetColumns() {
  if ($("target").length) {
    for (const list of columnLists) chosen.set(list, [...list.selectedOptions].map((option) => option.value));
  }
  listColumns([], "");
}

function offerWhatFits() {
  for (const list of [$("model"), $("scoring")]) {
    for (const option of list.options) option.hidden = option.disabled = !["", task].includes(option.dataset.task);
    if (list.selectedOptions[0].disabled) fitting(list)[0].selected = true;
  }
}

function profileOf(signal, ...without) {
  const body = question();
  for (const name of ["model", "scoring", "readable", "order_by", ...without]) body.delete(name);
  return json("v1/profiles", { method: "POST", body, signal });
}

async function readTable(signal) {
  let profile;
  if (!$("target").length) {
    // The chosen task may not suit the last column, which stands in for the target here.
    profile = await profileOf(signal, "task");
    listColumns(profile.columns.map((column) => column.name), profile.target);
  }
  if (!$("task").value && profile?.target !== $("target").value) profile = await profileOf(signal);
  task = $("task").value || profile.task;
  offerWhatFits();
}

async function ask() {
  abandonSearch();
  asking?.abort();
  const { signal } = (asking = new AbortController());
  $("answer").ariaBusy = true;
  $("status").textContent = "Reading the table…";
  try {
    const most = Number($("file").dataset.most);
    if (file.size > most) {
      throw new Error(`The file has more than ${most.toLocaleString("en")} bytes. Compress it, or send fewer rows.`);
    }
    if (!$("target").length || !task) await readTable(signal);
    showReport(await html("v1/suggestions", { method: "POST", body: question(), signal }));
    offerSearch();
  } catch (error) {
    if (signal.aborted) return;
    $("answer").replaceChildren();
    $("search").hidden = true;
    throw error;
  } finally {
    if (!signal.aborted) {
      $("answer").ariaBusy = false;
      $("status").textContent = "";
    }
  }
}

function choose(given) {
  if (!given) return;
  file = given;
  chosen.clear();
  // Emptied, so that choosing the same file again after editing it counts as a change.
  $("file").value = "";
  $("file-name").textContent = file.name;
  $("file-note").textContent = "Drop or choose another file";
  document.body.classList.add("has-file");
  for (const field of document.querySelectorAll("#reading [name], [name=kind], #task")) field.value = "";
  listColumns([], "");
  return ask();
}

async function followLink() {
  const id = location.hash.match(/search=([0-9a-f]{32})/)?.[1];
  if (!id) return;
  document.body.classList.add("resumed");
  await follow(id);
}

const resume = () => (file ? ask() : followLink());
addEventListener("hashchange", guarded(followLink));

$("question").addEventListener("submit", (event) => event.preventDefault());
$("question").addEventListener("change", guarded(({ target }) => {
  if (target === $("file")) return choose(target.files[0]);
  if ($("reading").contains(target)) forgetColumns();
  if (["target", "task", "kind"].includes(target.name)) task = null;
  return ask();
}));

for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", kind === "dragover");
    if (kind === "drop") guarded(() => choose(event.dataTransfer.files[0]))();
  });
}

$("sign-in")?.addEventListener("submit", (event) => event.preventDefault());
$("sign-in")?.addEventListener("submit", guarded(async () => {
  sessionStorage.token = $("token").value;
  await call("v1/methods");
  $("sign-in").hidden = true;
  $("file").focus();
  await resume();
}));

wireSearch(question);
if ($("sign-in") && !sessionStorage.token) $("sign-in").hidden = false;
else guarded(resume)();
