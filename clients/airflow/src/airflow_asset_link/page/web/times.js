// Shows and reads times in the zone that the user has chosen in Airflow's UI.

/** @returns {string | undefined} */
function chosenZone() {
  return JSON.parse(localStorage.getItem("timezone") ?? "null") ?? undefined;
}

/**
 * Such as "2026-01-31 09:30:00", which is how Swedish writes it.
 * @param {string | number} time
 * @returns {string}
 */
function wallClock(time) {
  return new Date(time).toLocaleString("sv", { timeZone: chosenZone() });
}

/**
 * @param {string} typed The value of a datetime-local input.
 * @returns {number} The instant at which the chosen zone's clocks show it.
 */
// oxlint-disable-next-line no-unused-vars -- views.js calls it.
function instantOf(typed) {
  const asUtc = Date.parse(`${typed}Z`);
  const offsetAt = (/** @type {number} */ time) => Date.parse(`${wallClock(time).replace(" ", "T")}Z`) - time;
  // The second step is for a clock change between the two.
  return asUtc - offsetAt(asUtc - offsetAt(asUtc));
}

/** @param {ParentNode} root */
function showTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    if ("age" in time.dataset) time.title = wallClock(time.dateTime);
    else time.textContent = wallClock(time.dateTime);
  }
  for (const input of root.querySelectorAll("input")) {
    const time = Date.parse(input.dataset.time ?? "");
    if (time) input.value = input.defaultValue = wallClock(time).replace(" ", "T");
  }
}

addEventListener("storage", ({ key }) => key === "timezone" && showTimes(document));
