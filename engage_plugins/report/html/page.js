"use strict";
// The table is the one copy of the data: the timeline's read-out is made from its rows.
const [plots, cursor, readout, picker, note] =
  ["plots", "cursor", "readout", "recording", "player-note"].map((id) => document.getElementById(id));
const video = document.querySelector("video");
const headings = [...document.querySelectorAll("thead th")].map((cell) => cell.textContent);
const rows = [...document.querySelectorAll("tbody tr")];
const duration = Number(plots.getAttribute("aria-valuemax"));
let selected = 0;
let wanted = null; // a time to play from, as soon as there is a recording

function select(index) {
  selected = Math.min(Math.max(index, 0), rows.length - 1);
  const { start, end } = rows[selected].dataset;
  const [time, ...values] = [...rows[selected].cells].map((cell) => cell.textContent);
  const known = values.flatMap((value, n) => (value === "–" ? [] : `${headings[n + 1]}: ${value}`));
  readout.textContent = [time, ...(known.length ? known : ["not observed"])].join(" · ");
  plots.setAttribute("aria-valuenow", start);
  plots.setAttribute("aria-valuetext", readout.textContent);
  cursor.style.left = `${(100 * start) / duration}%`;
  cursor.style.width = `${(100 * (end - start)) / duration}%`;
  cursor.hidden = false;
}

function timeAt(event) {
  const { left, width } = plots.getBoundingClientRect();
  return Math.min(Math.max((event.clientX - left) / width, 0), 1) * duration;
}

const rowAt = (time) => rows.findLastIndex((row) => row.dataset.start <= time);

function watch(time) {
  wanted = time;
  if (video.readyState === HTMLMediaElement.HAVE_NOTHING) {
    note.textContent = "Choose the recording first, and it will play from that moment.";
    picker.focus();
    return;
  }
  video.currentTime = time;
  wanted = null;
  video.scrollIntoView({ block: "nearest" });
  video.play().catch(() => {}); // where the browser forbids it, the reader presses play
}

plots.addEventListener("pointermove", (event) => select(rowAt(timeAt(event))));
plots.addEventListener("focus", () => select(selected));
plots.addEventListener("click", (event) => {
  select(rowAt(timeAt(event)));
  // A tap is a phone's only way to read values, so it must not jump to the file picker.
  if (video.src || event.pointerType !== "touch") watch(timeAt(event));
});
plots.addEventListener("keydown", (event) => {
  const steps = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10, Home: -rows.length, End: rows.length };
  if (event.key in steps) select(selected + steps[event.key]);
  else if (event.key === "Enter" || event.key === " ") watch(Number(rows[selected].dataset.start));
  else return;
  event.preventDefault();
});

for (const button of document.querySelectorAll("[data-seek]")) {
  const time = Number(button.dataset.seek);
  button.addEventListener("click", () => watch(time));
  button.addEventListener("focus", () => select(rowAt(time)));
}

picker.addEventListener("change", () => {
  if (!picker.files.length) return;
  URL.revokeObjectURL(video.src);
  video.src = URL.createObjectURL(picker.files[0]);
});
video.addEventListener("loadedmetadata", () => {
  const differs = Number.isFinite(video.duration) && Math.abs(video.duration - duration) > 5;
  note.textContent = differs ? "This file's length differs from the one that was analysed." : "";
  video.hidden = false;
  if (wanted !== null) watch(wanted);
});
video.addEventListener("error", () => {
  note.textContent = "This browser cannot play that file. Open it in a player, and go by the times below.";
  video.hidden = true;
});
