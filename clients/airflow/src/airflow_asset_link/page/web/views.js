// Loads the list that the user asks for, and keeps the page fresh. The choice is kept in the address of
// Airflow's own page, after the #, so that Reload, Back and a copied link all bring it back.

const SHORTEST_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 60_000;
const PARTS = ["summary", "fates", "events"];

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
/** Counts the user's choices, so that an answer to an earlier one is dropped. */
let choice = 0;

/**
 * @param {string} address
 * @param {object} [body]
 * @returns {Promise<Response>}
 */
function request(address, body) {
  const token = "needsToken" in document.documentElement.dataset && localStorage.getItem("token");
  return fetch(address, {
    headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) },
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  });
}

/** @returns {DOMStringMap} What the server has said of the list that is shown. */
function listed() {
  return document.getElementById("events")?.dataset ?? {};
}

/** @returns {string} */
function chosenView() {
  return parent.location.hash.slice(1) || listed().filters || location.search.slice(1);
}

/** @param {HTMLElement} part Takes the place of its namesake, if the two differ. */
function place(part) {
  const old = document.getElementById(part.id);
  showTimes(part);
  if (old?.querySelector("#more-assets[open]")) part.querySelector("#more-assets")?.setAttribute("open", "");
  if (!old) main.append(part);
  else if (!old.isEqualNode(part)) old.replaceWith(part);
}

/**
 * @param {string} view A query string.
 * @param {() => boolean} [isWanted] Asked once the answer is there.
 * @returns {Promise<void>}
 */
async function load(view, isWanted = () => true) {
  const asked = choice;
  let text = `<div id="summary" data-trouble><p class="banner" role="alert">The API server does not answer. This page keeps trying.</p></div>`;
  let status = 0;
  try {
    const answer = await request(`${location.pathname}?${view}`);
    // The answer may be a proxy's own page.
    const [ours] = /<main>\s*<div id="summary".*<\/main>/s.exec(await answer.text()) ?? [];
    if (ours) [text, status] = [ours, answer.status];
  } catch (error) {
    console.warn(error);
  }
  if (asked !== choice || !isWanted()) return;
  const fresh = new DOMParser().parseFromString(text, "text/html");
  for (const id of PARTS) {
    const part = fresh.getElementById(id);
    if (part) place(part);
    else if (status >= 400 && status < 500) document.getElementById(id)?.remove();
  }
  nameButtons();
}

/** @returns {Promise<void>} */
async function showChosenView() {
  const asked = ++choice;
  main.ariaBusy = "true";
  await load(chosenView());
  if (asked === choice) main.ariaBusy = "false";
}

/** @param {string} view */
function go(view) {
  const address = Object.assign(new URL(parent.location.href), { hash: view });
  if (address.hash !== parent.location.hash) parent.history.pushState(parent.history.state, "", address);
  void showChosenView();
}

/** @returns {boolean} Whether a new list would take away something that the user has typed, chosen or opened. */
function isInUse() {
  const inputs = [...main.querySelectorAll("input")];
  return (
    inputs.some((input) =>
      input.type === "checkbox" ? input.checked : input.value !== input.defaultValue,
    ) ||
    Boolean(
      document.querySelector("#events details[open], #events form:focus-within input:focus, dialog[open]"),
    )
  );
}

/** @returns {Promise<void>} */
async function refresh() {
  const began = performance.now();
  if (!document.hidden && main.ariaBusy !== "true") {
    await load(`${chosenView()}&summary_only`);
    const { stamp } = document.getElementById("summary")?.dataset ?? {};
    if (stamp && stamp !== listed().stamp && !isInUse()) await load(chosenView(), () => !isInUse());
  }
  // A slow server is asked less often.
  const pause = Math.min(LONGEST_PAUSE_MS, 10 * (performance.now() - began));
  setTimeout(() => void refresh(), Math.max(SHORTEST_PAUSE_MS, pause));
}

/** @param {HTMLFormElement} form */
function search(form) {
  const view = new URLSearchParams({ fate: new URLSearchParams(listed().filters).get("fate") ?? "" });
  for (const { name, value, type } of form.querySelectorAll("input")) {
    if (type === "search" && value.trim()) view.set(name, value.trim());
    if (type === "search" || !value) continue;
    // The end of a span includes the whole of its second.
    view.set(
      name,
      new Date(instantOf(value)).toISOString().replace(".000", name === "until" ? ".999999" : ""),
    );
  }
  go(view.toString());
}

document.addEventListener("submit", (submit) => {
  submit.preventDefault();
  search(/** @type {HTMLFormElement} */ (submit.target));
});

document.addEventListener("click", (click) => {
  const link = /** @type {Element} */ (click.target).closest("a");
  if (!link) return;
  click.preventDefault();
  // The frame's sandbox lets no link of its own leave it.
  if (link.target === "_top") Object.assign(parent.document.createElement("a"), { href: link.href }).click();
  else go(link.search.slice(1));
});

const leaving = new AbortController();
addEventListener("pagehide", () => leaving.abort());
parent.addEventListener(
  "popstate",
  () => {
    // With no choice in the address, the server picks the list again.
    delete listed().filters;
    void showChosenView();
  },
  { signal: leaving.signal },
);

const airflow = parent.document.documentElement;
const followTheme = () =>
  document.documentElement.classList.toggle("dark", airflow.classList.contains("dark"));
if (parent !== window) new MutationObserver(followTheme).observe(airflow, { attributeFilter: ["class"] });
followTheme();

showTimes(document);
if ("needsToken" in document.documentElement.dataset) main.replaceChildren();
if (parent.location.hash || !main.children.length) void showChosenView();
setTimeout(() => void refresh(), SHORTEST_PAUSE_MS);
