// Making and changing elements. Text is only ever set as text.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const button = (text, onclick, properties) =>
  element("button", { type: "button", onclick, ...properties }, text);

/** A copy of what the template with this id holds. */
export const fromTemplate = (id) => $(id).content.firstElementChild.cloneNode(true);

/** A screen reader reads out every assignment, even of the same words. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Whether `values` differ from those of the last call. Redrawing for nothing would lose the focus. */
export function changeDetector() {
  let last = null;
  return (...values) => {
    const same = last?.length === values.length && values.every((value, place) => value === last[place]);
    last = values;
    return !same;
  };
}

/** `options` are pairs of a value and its text. */
export function setOptions(list, options, value) {
  const present = [...list.options].map((option) => [option.value, option.textContent]);
  if (JSON.stringify(present) !== JSON.stringify(options)) {
    list.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  }
  list.value = value;
}

/** The first few of some names, in words. */
export function listed(names) {
  const most = 4;
  const some = names.length > most ? [...names.slice(0, most - 1), `${names.length - most + 1} more`] : names;
  return new Intl.ListFormat("en-GB").format(some);
}
