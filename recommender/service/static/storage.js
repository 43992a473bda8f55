// What outlasts a reload. The service keeps no table, so the browser does, for a while.

const KEEP_MS = 24 * 3600 * 1000;
const MOST_TABLES = 10;

// Where the browser refuses to store a table, it still lasts as long as the page.
const inMemory = new Map();

/** Ids sort by age. */
export const newId = () => `${Date.now()}-${Math.random().toString(36).slice(2)}`;

/** Values that belong to this tab. A duplicate of the tab starts with a copy. */
export const recall = (key) => JSON.parse(sessionStorage.getItem(key));

export function remember(key, value) {
  try {
    sessionStorage.setItem(key, JSON.stringify(value));
  } catch {
    // With a full store, forgetting is better than recalling an earlier value.
    sessionStorage.removeItem(key);
  }
}

/** The result of the request that `act` makes of the store, or undefined if the browser refuses. */
function withStore(act) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("ipt-recommender");
    opening.onupgradeneeded = () => opening.result.createObjectStore("tables");
    opening.onerror = reject;
    opening.onsuccess = () => resolve(opening.result);
  })
    .then(
      (database) =>
        new Promise((resolve, reject) => {
          const transaction = database.transaction("tables", "readwrite");
          const request = act(transaction.objectStore("tables"));
          transaction.oncomplete = () => resolve(request.result);
          transaction.onabort = reject;
          database.close();
        }),
    )
    .catch(() => undefined);
}

export async function forgetOldTables() {
  const ids = (await withStore((store) => store.getAllKeys())) ?? [];
  const old = ids.filter(
    (id, place) => place < ids.length - MOST_TABLES || parseInt(id) < Date.now() - KEEP_MS,
  );
  if (old.length) await withStore((store) => store.delete(IDBKeyRange.upperBound(old.at(-1))));
}

/** It is copied, so that editing the file on disk does not change the question. */
export async function keepTable(file) {
  const table = { id: newId(), name: file.name };
  const copy = new File([await file.arrayBuffer()], file.name);
  if (!(await withStore((store) => store.put(copy, table.id)))) inMemory.set(table.id, copy);
  await forgetOldTables();
  return table;
}

export async function fileOf(table) {
  const file = inMemory.get(table.id) ?? (await withStore((store) => store.get(table.id)));
  if (!file)
    throw new Error(`This browser no longer has ${table.name}. Choose it again, and your choices will stay.`);
  return file;
}
