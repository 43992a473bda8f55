// Talking to the service. URLs are relative, so the page also works under a proxy's prefix.

import { state, update } from "./state.js";

const UNREACHABLE = "The service cannot be reached. Check that it is running.";
const FROM_A_PROXY = {
  413: "The table is too large for the proxy in front of the service.",
  502: UNREACHABLE,
  503: UNREACHABLE,
  504: "The proxy in front of the service stopped waiting for it.",
};

/** A refusal by the service itself, in its own words. */
class Problem extends Error {
  constructor({ detail, status }) {
    super(detail);
    this.status = status;
  }
}

const waitingForToken = [];
// A token from before a restart was right once, so it is not called refused.
let typedToken = null;

export function signIn(token) {
  sessionStorage.token = typedToken = token.trim();
  for (const resume of waitingForToken.splice(0)) resume();
}

/** A request that lacks the right token waits until the user has given it. */
async function send(path, accept, options) {
  for (;;) {
    const { token } = sessionStorage;
    const headers = { Accept: accept, ...(token && { Authorization: `Bearer ${token}` }) };
    const reply = await fetch(path, { headers, ...options });
    if (reply.status !== 401) {
      if (state.signIn && !waitingForToken.length) update({ signIn: null });
      if (token === typedToken) typedToken = null;
      return reply;
    }
    if (token === sessionStorage.token) {
      const given = new Promise((resume) => waitingForToken.push(resume));
      update({ signIn: token === typedToken ? "refused" : "needed" });
      await given;
    }
  }
}

/** The reply's headers and its whole text, since an outage can also cut a reply short. */
async function call(path, accept, options) {
  let reply, text;
  try {
    reply = await send(path, accept, options);
    text = await reply.text();
  } catch {
    throw new Error(UNREACHABLE);
  }
  if (reply.ok) return { headers: reply.headers, text };
  if (reply.headers.get("Content-Type") === "application/problem+json") throw new Problem(JSON.parse(text));
  throw new Error(
    FROM_A_PROXY[reply.status] ?? `A proxy answered in the service's place, with status ${reply.status}.`,
  );
}

export const json = async (path, options) => JSON.parse((await call(path, "application/json", options)).text);
export const html = async (path, options) => (await call(path, "text/html", options)).text;

/** A plain link could not send the token. */
export async function attachment(path) {
  const { headers, text } = await call(path, "*/*");
  return { name: headers.get("Content-Disposition").match(/filename="(.+)"/)[1], text };
}

/** The options of a request that sends `file` with `fields`, which are pairs. */
export function upload(file, fields, signal) {
  const body = new FormData();
  body.set("file", file);
  for (const [name, value] of fields) body.append(name, value);
  return { method: "POST", body, signal };
}
