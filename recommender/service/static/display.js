// What both the question and the search put on the page. All markup comes from the service's templates.

export const $ = (id) => document.getElementById(id);

export function showError(error) {
  if (error.name === "AbortError") return;
  $("error").textContent = error.message;
  if (error.status === 401 && $("sign-in")) {
    $("error").textContent = sessionStorage.token ? "That token was refused." : "Enter the token first.";
    $("sign-in").hidden = false;
    $("token").focus();
  }
  $("error").scrollIntoView({ block: "nearest" });
}

/** An event handler whose failure is shown in words. */
export const guarded = (action) => async (event) => {
  $("error").textContent = "";
  try {
    await action(event);
  } catch (error) {
    showError(error);
  }
};

export function showReport(text) {
  const report = new DOMParser().parseFromString(text, "text/html").querySelector(".report");
  for (const code of report.querySelectorAll(".code pre")) {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
    button.addEventListener("click", guarded(() => copy(code.textContent, button)));
    code.before(button);
  }
  $("answer").replaceChildren(report);
}

export async function copy(text, button) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // Over plain HTTP from another machine there is no clipboard API.
    const holder = Object.assign(document.createElement("textarea"), { value: text });
    button.after(holder);
    holder.select();
    const copied = document.execCommand("copy");
    holder.remove();
    button.focus();
    if (!copied) throw new Error("The browser refused to copy. Select the code under “The code” instead.");
  }
  button.dataset.label ??= button.textContent;
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = button.dataset.label), 2000);
}
