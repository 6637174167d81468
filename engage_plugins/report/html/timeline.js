// The table is the one copy of the data: the timeline's read-out is made from its rows.
const [plots, cursor, readout] = ["plots", "cursor", "readout"].map(byId);
const headings = [...document.querySelectorAll("thead th")].map((cell) => cell.textContent);
const rows = [...document.querySelectorAll("tbody tr")];
const MARGIN = 8; // pixels around the read-out
let selected = 0;

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const rowAt = (time) => rows.findLastIndex((row) => row.dataset.start <= time);
const element = (name, textContent) => Object.assign(document.createElement(name), { textContent });

function timeAt(event) {
  const { left, width } = event.currentTarget.getBoundingClientRect();
  return clamp((event.clientX - left) / width, 0, 1) * duration;
}

function valuesOf(row) {
  const values = [...row.cells].map((cell, n) => [headings[n], cell.textContent]);
  // Counts of zero are left to the table, so that the read-out stays short.
  const told = values.filter(([heading, value]) => value !== "–" && (Number(value) !== 0 || heading === "People"));
  return told.length > 1 ? told : [...told, ["Values", "not observed"]];
}

// Beside the point, on whichever side has room, and never outside the window.
function placeReadout(x, y) {
  const { clientWidth, clientHeight } = document.documentElement;
  const { width, height } = readout.getBoundingClientRect();
  const left = x + 3 * MARGIN + width < clientWidth ? x + 2 * MARGIN : x - 2 * MARGIN - width;
  readout.style.left = `${clamp(left, MARGIN, clientWidth - width - MARGIN)}px`;
  readout.style.top = `${clamp(y + 2 * MARGIN, MARGIN, clientHeight - height - MARGIN)}px`;
}

function select(index, pointer) {
  if (!rows.length) return;
  selected = clamp(index, 0, rows.length - 1);
  const { start, end } = rows[selected].dataset;
  const values = valuesOf(rows[selected]);
  readout.replaceChildren(...values.flatMap(([heading, value]) => [element("dt", heading), element("dd", value)]));
  plots.setAttribute("aria-valuenow", start);
  plots.setAttribute("aria-valuetext", values.map((pair) => pair.join(": ")).join(" · "));
  cursor.style.left = `${(100 * start) / duration}%`;
  cursor.style.width = `${(100 * (end - start)) / duration}%`;
  cursor.hidden = readout.hidden = false;
  const { right, top } = cursor.getBoundingClientRect();
  placeReadout(pointer?.clientX ?? right, pointer?.clientY ?? top);
}

function deselect() {
  cursor.hidden = readout.hidden = true;
}

plots.addEventListener("pointermove", (event) => select(rowAt(timeAt(event)), event));
plots.addEventListener("pointerleave", (event) => event.pointerType === "touch" || deselect());
plots.addEventListener("keyup", (event) => event.key === "Tab" && select(selected));
plots.addEventListener("blur", deselect);
addEventListener("scroll", () => plots.matches(":focus-visible") || deselect());
plots.addEventListener("click", (event) => {
  select(rowAt(timeAt(event)), event);
  // A tap is a phone's only way to read values, so it must not ask for the recording.
  if (chosen || event.pointerType !== "touch") watch(timeAt(event));
});
plots.addEventListener("keydown", (event) => {
  const steps = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10, Home: -rows.length, End: rows.length };
  if (event.altKey || event.metaKey) return; // Back and Forward
  if (event.key in steps) select(selected + steps[event.key]);
  else if (event.key === "Enter") watch(Number(rows[selected]?.dataset.start ?? 0));
  else if (event.key === "Escape") deselect();
  else return;
  event.preventDefault();
});
byId("overview").addEventListener("click", (event) => watch(timeAt(event)));

for (const button of document.querySelectorAll("[data-seek]")) {
  button.addEventListener("click", () => watch(Number(button.dataset.seek)));
}
