// A button first says what will happen, from a dry run, and then what did.

/**
 * @typedef {object} Requeued
 * @property {number[]} requeued
 * @property {number[]} already_queued
 * @property {Array<Undeliverable>} undeliverable
 * @property {number} [runs]
 * @property {string} [warning]
 *
 * @typedef {object} Undeliverable
 * @property {string} explanation
 * @property {number[]} event_ids
 *
 * @typedef {object} Answer Of requeue or of dismiss.
 * @property {Requeued[]} [dags]
 * @property {number[]} [event_ids]
 * @property {number[]} [still_delivered]
 * @property {number[]} [in_failed_run]
 */

/** @type {Record<string, string>} */
const DONE = { Deliver: "queued", Replay: "queued again", Withdraw: "withdrawn", Undo: "put back" };

/** As many as a request may name. */
const MOST_IDS = 100_000;

const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));
const note = /** @type {HTMLInputElement} */ (dialog.querySelector("input"));
const inDialog = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const counted = (/** @type {number[]} */ ids) =>
  `${ids.length.toLocaleString("en")} event${ids.length === 1 ? "" : "s"}`;
/** Counts the dialogs, so that a late answer does not show in the next one. */
let asking = 0;

/** @returns {number[]} */
function chosenIds() {
  return [...main.querySelectorAll("td input:checked")].map((box) => Number(box.getAttribute("value")));
}

function nameButtons() {
  const filters = new URLSearchParams(listed().filters);
  const all = ["match", "since", "until"].some((name) => filters.get(name)) ? "all that match" : "all";
  const chosen = chosenIds().length;
  for (const button of main.querySelectorAll("button")) {
    if (button.dataset.label)
      button.textContent = `${button.dataset.label} ${chosen ? `${chosen} chosen` : all}`;
  }
}

/**
 * @param {number[]} ids
 * @returns {object} Those events of the list, or with none all that match.
 */
function selection(ids) {
  const given = Object.fromEntries([...new URLSearchParams(listed().filters)].filter(([, value]) => value));
  return ids.length > 0 && ids.length <= MOST_IDS ? { fate: given.fate, event_ids: ids } : given;
}

/**
 * @param {string} label
 * @param {Answer} answer
 * @param {boolean} isDryRun
 * @returns {[number[], string[]]} The events that it changes, and sentences.
 */
function describe(label, answer, isDryRun) {
  const { dags: [dag] = [], still_delivered = [], in_failed_run = [] } = answer;
  const changed = dag?.requeued ?? answer.event_ids ?? [];
  const verb = isDryRun ? "will be" : changed.length === 1 ? "was" : "were";
  const sentences = [
    changed.length > 0 ? `${counted(changed)} ${verb} ${DONE[label]}.` : "No event needs this any more.",
    dag?.requeued.length &&
      "paused" in listed() &&
      "The Dag is paused, so its run comes once it is switched on.",
    dag?.warning ?? (dag?.runs && `The Dag gets them in ${dag.runs} runs.`),
    dag?.already_queued.length && `The queue has ${counted(dag.already_queued)} already.`,
    ...(dag?.undeliverable ?? []).map((each) => `${counted(each.event_ids)} cannot go. ${each.explanation}`),
    still_delivered.length &&
      `The Dag still gets ${counted(still_delivered)}, which it is too late to withdraw.`,
    in_failed_run.length &&
      "Clearing the failed run would give it all its events again. Use Replay for those that you keep.",
  ];
  return [changed, sentences.filter((each) => typeof each === "string")];
}

/**
 * @param {string[]} sentences
 * @param {string} close The text of the button that closes it.
 * @param {string} [confirm] That of the button that goes on, if there is one.
 */
function say(sentences, close, confirm) {
  const paragraphs = sentences.map((textContent) =>
    Object.assign(document.createElement("p"), { textContent }),
  );
  inDialog("outcome").replaceChildren(...paragraphs);
  inDialog("close").textContent = close;
  Object.assign(inDialog("confirm"), { textContent: confirm, hidden: !confirm });
  inDialog("reason").hidden = confirm !== "Withdraw";
}

/**
 * @param {DOMStringMap} button
 * @param {object} body
 * @param {boolean} isDryRun
 * @returns {Promise<[number[], string[]]>} As `describe`.
 */
async function post({ label = "", route, options = "" }, body, isDryRun) {
  try {
    const answer = await request(`${listed().api}/${route}`, {
      ...body,
      ...JSON.parse(options),
      dry_run: isDryRun,
    });
    const content = await answer.json();
    if (answer.ok) return describe(label, content, isDryRun);
    if (answer.status === 401) return [[], ["Your session has ended. Reload the page to sign in again."]];
    return [[], [answer.status === 403 ? "You lack the right to do this." : content.detail]];
  } catch (error) {
    console.warn(error);
    return [[], ["The API server did not answer. The list shows whether anything has changed."]];
  }
}

/** @param {DOMStringMap} button */
async function press(button) {
  const own = ++asking;
  inDialog("question").textContent = button.label ?? "";
  note.value = "";
  say(["Finding out what would happen…"], "Cancel");
  dialog.showModal();
  const [foreseen, willHappen] = await post(button, selection(chosenIds()), true);
  if (own !== asking) return;
  if (foreseen.length === 0) return say(willHappen, "Close");
  say(willHappen, "Cancel", button.label);

  inDialog("confirm").onclick = async () => {
    say(["Working…"], "Close");
    // Just the events that the user was told of, though more may match by now.
    const body = { ...selection(foreseen), ...(note.value.trim() && { note: note.value.trim() }) };
    const [, hasHappened] = await post(button, body, false);
    await showChosenView();
    if (own === asking) say(hasHappened, "Close");
  };
}

// The second click of a double one may land on whatever has taken the first button's place.
dialog.addEventListener("click", (click) => click.detail > 1 && click.stopPropagation(), { capture: true });
inDialog("close").onclick = () => dialog.close();

main.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLButtonElement && target.dataset.label && !dialog.open) void press(target.dataset);
});

main.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLInputElement && target.closest("th")) {
    for (const box of main.querySelectorAll("input")) if (box.closest("td")) box.checked = target.checked;
  }
  nameButtons();
});

nameButtons();
