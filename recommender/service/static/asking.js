// Keeps the suggestions in step with the question.
//
// One request is out at a time, and then the latest question is asked. The service finishes even a request
// that was abandoned, so asking at every change would fill its queue.

import { html, json, upload } from "./api.js";
import { go } from "./navigation.js";
import { questionFields, readingFields, resolve, targetOf, withTable } from "./question.js";
import { catalogue, maxUpload } from "./settings.js";
import { hasFailed, isAnswered, state, update } from "./state.js";
import { fileOf, keepTable } from "./storage.js";

// The two ways in which the table was last read: by itself, and with the chosen target.
const MOST_READINGS = 2;
const readings = new Map();
let pending = null;

/** The question as it applies to its table, or null until that has been read. */
export function resolved() {
  const { question, reading } = state;
  return reading && reading.tableId === question.table?.id ? resolve(question, reading, catalogue) : null;
}

export async function chooseTable([file, ...others]) {
  if (!file) return;
  if (file.size > maxUpload) {
    throw new Error(
      `${file.name} has more than ${maxUpload.toLocaleString("en")} bytes. Compress it, or send fewer rows.`,
    );
  }
  const table = await keepTable(file).catch(() => {
    throw new Error(`The browser cannot read ${file.name}. Choose a file that holds one table.`);
  });
  if (table.name !== state.question.table?.name) update({ suggestion: null });
  go(withTable(state.question, table, resolved()?.target));
  if (others.length)
    update({
      notice: { message: `Only the first of the ${others.length + 1} files is used, ${file.name}.` },
    });
}

export const retry = () => update({ failure: null });

export async function keepAnswered() {
  const { question } = state;
  // Nobody should wait for a large table that they have already replaced.
  if (pending && pending.tableId !== question.table?.id) pending.controller.abort();
  if (pending || !question.table || isAnswered() || hasFailed()) return;
  pending = { tableId: question.table.id, controller: new AbortController() };
  const { signal } = pending.controller;
  const outcome = await ask(question, signal).catch(({ message }) => ({ failure: { question, message } }));
  pending = null;
  update(question === state.question && !signal.aborted ? outcome : {});
}

async function ask(question, signal) {
  const file = await fileOf(question.table);
  const read = async (...fields) => {
    const all = [...readingFields(question), ...fields];
    const key = JSON.stringify([question.table.id, all]);
    const reading = readings.get(key) ?? (await json("v1/columns", upload(file, all, signal)));
    readings.delete(key);
    readings.set(key, reading);
    if (readings.size > MOST_READINGS) readings.delete(readings.keys().next().value);
    return { ...reading, tableId: question.table.id };
  };
  let reading = await read();
  const target = targetOf(question, reading);
  // The columns are shown even if this target cannot be read, so that another can be chosen.
  if (!resolved()) update({ reading });
  if (target !== reading.target) reading = await read(["target", target]);
  if (question !== state.question) return {};
  update({ reading });
  const fields = questionFields(question, resolved());
  return {
    answer: { question, html: await html("v1/suggestions", upload(file, fields, signal)) },
    failure: null,
  };
}
