// The column table, in which the user steers, and the list of what they have changed.

import { resolved } from "../asking.js";
import { revise } from "../navigation.js";
import { USES, without, withSetting, withUse } from "../question.js";
import { state } from "../state.js";
import { $, button, changeDetector, element, fromTemplate, listed, setText } from "./elements.js";

// Thousands of lists would take seconds to draw, so the rest are found by name.
const MOST_ROWS = 50;
const ROWS_IN_VIEW = 10;
const EFFECTS = {
  keep: "is used as a feature",
  ignore: "is ignored",
  group:
    "is the group: it is not a feature, and rows that share its value are never split between training and testing",
  order_by: "is the time order: models train on earlier rows and are tested on later ones",
};
const columnsChanged = changeDetector();
const namesChanged = changeDetector();
const changesChanged = changeDetector();

export function drawColumns() {
  if (!columnsChanged(state.question, state.reading, $("column-filter").value)) return;
  const asked = resolved();
  $("columns").hidden = !asked;
  drawChanges(asked?.changes ?? []);
  if (asked) drawTable(state.reading.columns, asked);
}

function drawTable(columns, asked) {
  $("column-finder").hidden = columns.length <= ROWS_IN_VIEW;
  const wanted = $("column-finder").hidden ? "" : $("column-filter").value.trim().toLowerCase();
  const matching = columns.filter(({ name }) => name.toLowerCase().includes(wanted));
  const shown = matching.slice(0, MOST_ROWS);
  if (namesChanged(...shown.map(({ name }) => name))) $("column-rows").replaceChildren(...shown.map(makeRow));
  shown.forEach((column, place) => fillRow($("column-rows").children[place], column, asked));
  const unseen = (matching.length - shown.length).toLocaleString("en");
  const more = matching.length > shown.length ? `${unseen} more columns. Find one by its name.` : "";
  setText($("more-columns"), matching.length ? more : "No column has such a name.");
}

function makeRow({ name }) {
  const row = fromTemplate("column-row");
  const [kind, use] = row.querySelectorAll("select");
  row.querySelector("bdi").textContent = name;
  kind.ariaLabel = `Kind of ${name}`;
  use.ariaLabel = `Use of ${name}`;
  kind.onchange = () => revise(withSetting(state.question, name, "kind", kind.value));
  use.onchange = () => revise(withUse(state.question, name, use.value));
  return row;
}

function fillRow(row, column, asked) {
  const [kind, use] = row.querySelectorAll("select");
  const own = asked.changes.filter((change) => change.column === column.name);
  const isTarget = column.name === asked.target;
  kind.value = own.find(({ field }) => field === "kind")?.value ?? "";
  use.value = own.find(({ field }) => USES.includes(field))?.field ?? "";
  setText(kind.options[0], `${column.kind} (auto)`);
  // A column that is given a kind is used, whatever it was taken for.
  setText(
    use.options[0],
    isTarget ? "target" : `${column.used || kind.value ? "feature" : "left out"} (auto)`,
  );
  for (const list of [kind, use]) {
    list.disabled = isTarget;
    list.classList.toggle("changed", list.value !== "");
  }
  setText(row.querySelector(".note"), column.reason);
}

/** A step that is rejected for many columns takes one line. */
function drawChanges(changes) {
  if (!changesChanged(...changes)) return;
  const alike = new Map();
  for (const change of changes) {
    const key = change.field === "reject" ? `reject ${change.value}` : change;
    alike
      .set(key, alike.get(key) ?? [])
      .get(key)
      .push(change);
  }
  const lines = [...alike.values()].flatMap((group) =>
    group.length > 4 ? [group] : group.map((change) => [change]),
  );
  $("changes").replaceChildren(...lines.map(changeLine));
}

function changeLine(group) {
  const [{ field, column, value, words }] = group;
  const where =
    column === null ? [] : [" for ", element("bdi", {}, listed(group.map((change) => change.column)))];
  const parts =
    field === "reject"
      ? [`“${words}” is rejected`, ...where]
      : [element("bdi", {}, column), ` ${field === "kind" ? `is read as ${value}` : EFFECTS[field]}`];
  const text = element("span", {}, ...parts, ".");
  const undo = () => {
    const gone = new Set(group);
    revise(without(state.question, (change) => gone.has(change)));
    $("columns").querySelector("summary").focus();
  };
  return element(
    "li",
    {},
    text,
    button("Undo", undo, { className: "small", ariaLabel: `Undo: ${text.textContent}` }),
  );
}

$("column-filter").addEventListener("input", drawColumns);
