// Talking to the service. URLs are relative, so the page also works under a proxy's prefix.

/** A failure in words. `status` is 0 if the service could not be reached. */
export class Problem extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

export async function call(path, { accept = "application/json", ...options } = {}) {
  const headers = { Accept: accept };
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  let reply;
  try {
    reply = await fetch(path, { headers, ...options });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    const changed = options.body ? " If the file has changed since you chose it, choose it again." : "";
    throw new Problem(`The service cannot be reached. Check that it is running.${changed}`);
  }
  if (reply.ok) return reply;
  const problem = await reply.json().catch(() => ({}));
  throw new Problem(problem.detail ?? `The service answered with status ${reply.status}.`, reply.status);
}

export const json = async (path, options) => (await call(path, options)).json();
export const html = async (path, options) => (await call(path, { accept: "text/html", ...options })).text();

/** A plain link could not send the token. */
export async function download(path) {
  const reply = await call(path, { accept: "*/*" });
  const link = document.createElement("a");
  link.download = reply.headers.get("Content-Disposition").match(/filename="(.+)"/)[1];
  link.href = URL.createObjectURL(await reply.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
