// A question, as a value that is never changed in place.
//
// It keeps every choice, also those that do not fit the table as it is read now. They are only left out of
// requests, so they hold again when the column or the task is back.

export const BLANK = {
  /** `{id, name}` */
  table: null,
  /** The reading options, by their fields. */
  options: {},
  target: null,
  /** The target of the table before this one, even if nobody chose it. */
  formerTarget: null,
  model: null,
  scoring: null,
  stacked: false,
  /** `{field, column, value}`. A rejection also has its step's `words`, and the table's columns that it `needs`. */
  changes: [],
};

export const USES = ["keep", "ignore", "group", "order_by"];
// Rows are split by one column at most.
const SPLITS = ["group", "order_by"];

/** Reading options describe one file, so another file starts without them. */
export function withTable(question, table, formerTarget) {
  const options = table.name === question.table?.name ? question.options : {};
  return { ...question, table, options, formerTarget: formerTarget ?? question.formerTarget };
}

export function without(question, isGone) {
  return { ...question, changes: question.changes.filter((change) => !isGone(change)) };
}

const adding = (question, changes) => ({ ...question, changes: [...question.changes, ...changes] });

/** `field` is "kind" or "task". An empty `value` leaves it to be detected. */
export function withSetting(question, column, field, value) {
  const rest = without(question, (change) => change.column === column && change.field === field);
  return adding(rest, value ? [{ field, column, value }] : []);
}

/** `use` is one of `USES`, or empty to leave it to the service. */
export function withUse(question, column, use) {
  const replaced = (change) =>
    (change.column === column && USES.includes(change.field)) ||
    (SPLITS.includes(use) && SPLITS.includes(change.field));
  return adding(without(question, replaced), use ? [{ field: use, column }] : []);
}

/** A step on the whole table has no `columns`. A derived column is named after the columns that it reads. */
export function withRejection(question, { method, columns, words }, names) {
  const known = new Set(names);
  const needs = (column) => (known.has(column) ? [column] : names.filter((name) => column.includes(name)));
  const changes = columns.length
    ? columns.map((column) => ({ column, needs: needs(column) }))
    : [{ column: null, needs: [] }];
  return adding(
    question,
    changes.map((change) => ({ field: "reject", value: method, words, ...change })),
  );
}

export function targetOf(question, reading) {
  const exists = (name) => reading.columns.some((column) => column.name === name);
  return [question.target, question.formerTarget].find(exists) ?? reading.target;
}

/**
 * What is asked of the table as it is read. `catalogue` has each model's and metric's task, the default first.
 * `absent` are the columns that choices name and the table lacks.
 */
export function resolve(question, reading, catalogue) {
  const names = new Set(reading.columns.map((column) => column.name));
  const target = targetOf(question, reading);
  const needs = (change) => change.needs ?? [change.column];
  const changes = question.changes.filter(
    (change) =>
      needs(change).every((name) => names.has(name)) &&
      (change.field === "task") === (change.column === target),
  );
  const askedTask = changes.find((change) => change.field === "task")?.value;
  const offered = (field) =>
    catalogue[field].filter(({ task }) => !task || task === (askedTask ?? reading.task));
  const fitting = (field) => offered(field).find(({ name }) => name === question[field])?.name;
  const named = new Set([question.target, ...question.changes.flatMap(needs)]);
  return {
    target,
    askedTask,
    changes: changes.filter((change) => change.field !== "task"),
    offered: { model: offered("model"), scoring: offered("scoring") },
    model: fitting("model"),
    scoring: fitting("scoring"),
    absent: [...named].filter((name) => name !== null && !names.has(name)),
  };
}

export const readingFields = (question) => [["wording", "page"], ...Object.entries(question.options)];

/** What nobody chose goes unsaid, so that the answer can tell when the task was only a guess. */
export function questionFields(question, { target, askedTask, model, scoring, changes }) {
  const chosen = { target, task: askedTask, model, scoring, readable: String(!question.stacked) };
  return [
    ...readingFields(question),
    ...Object.entries(chosen).filter(([, value]) => value),
    ...changes.map(({ field, column, value }) => [field, [column, value].filter(Boolean).join("=")]),
  ];
}
