// The file, the target, the model, the metric and the reading options.

import { chooseTable, resolved } from "../asking.js";
import { revise } from "../navigation.js";
import { withSetting } from "../question.js";
import { guarded, state } from "../state.js";
import { $, changeDetector, setOptions, setText } from "./elements.js";

const readingOptions = [...$("reading").querySelectorAll("[name]")];
const INVITATION = { name: $("file-name").textContent, note: $("file-note").textContent };
const formChanged = changeDetector();
const optionsChanged = changeDetector();

export function drawForm() {
  const { question, reading, shown } = state;
  if (!formChanged(question, reading, shown)) return;
  document.body.classList.toggle("has-table", Boolean(question.table));
  document.body.classList.toggle("has-search", Boolean(shown));
  setText($("file-name"), question.table?.name ?? INVITATION.name);
  setText($("file-note"), question.table ? "Drop or choose another file" : INVITATION.note);
  $("stacked").checked = question.stacked;
  // Only when they change, or an answer that arrives would wipe what is being typed.
  if (optionsChanged(question.options))
    for (const field of readingOptions) field.value = question.options[field.name] ?? "";

  const asked = resolved();
  for (const id of ["target", "task", "model", "scoring"]) $(id).disabled = !asked;
  setOptions($("target"), asked ? reading.columns.map(({ name }) => [name, name]) : [], asked?.target);
  $("task").value = asked?.askedTask ?? "";
  for (const field of ["model", "scoring"]) {
    const offered = asked?.offered[field] ?? [];
    setOptions(
      $(field),
      offered.map(({ name, title }) => [name, title]),
      asked?.[field] ?? offered[0]?.name,
    );
  }
}

function revised(field) {
  const { question } = state;
  if (field.id === "task") return withSetting(question, resolved().target, "task", field.value);
  if (field.id === "stacked") return { ...question, stacked: field.checked };
  if (!readingOptions.includes(field)) return { ...question, [field.id]: field.value };
  return { ...question, options: { ...question.options, [field.name]: field.value } };
}

$("question").addEventListener("submit", (event) => event.preventDefault());
$("question").addEventListener(
  "change",
  guarded(async ({ target: field }) => {
    if (field !== $("file")) return field.reportValidity() && revise(revised(field));
    const files = [...field.files];
    // Emptied, so that choosing the same file again after editing it counts as a change.
    await chooseTable(files).finally(() => (field.value = ""));
  }),
);

for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(
    kind,
    guarded(async (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dragging", kind === "dragover");
      if (kind === "drop") await chooseTable([...event.dataTransfer.files]);
    }),
  );
}
