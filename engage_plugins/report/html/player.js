// The player shows the reader's own copy of the recording, once it is known to be the right one.
const byId = (id) => document.getElementById(id);
const [player, picker, note, accept] = ["player", "recording", "player-note", "accept"].map(byId);
const video = player.querySelector("video");
const expected = player.dataset;
const duration = Number(expected.duration);
const pageState = document.body.classList;
const MEBIBYTE = 1 << 20;
let chosen = null; // the file that is being checked or shown
let doubt = ""; // why it may be another recording
let wanted = null; // a time to play from, as soon as there is a recording

function say(...sentences) {
  note.textContent = sentences.filter(Boolean).join(" ");
  pageState.add("docked");
}

// The same hash as the report's. Browsers refuse to hash on a page that came by plain HTTP.
async function fingerprint(file) {
  if (!crypto.subtle) return null;
  const ends = new Blob([String(file.size), file.slice(0, MEBIBYTE), file.slice(-MEBIBYTE)]);
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", await ends.arrayBuffer()));
  return Array.from(hash, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// Sets the source, and gives whether the browser can play it.
function opens(element, url) {
  return new Promise((resolve) => {
    element.onloadeddata = () => resolve(true);
    element.onerror = () => resolve(false);
    element.preload = "auto";
    element.src = url;
  });
}

function doubtAbout(file, print) {
  if (print && print === expected.fingerprint) return "";
  const hasOtherLength = Number.isFinite(video.duration) && Math.abs(video.duration - duration) > 5;
  const hasOtherName = file.name.normalize() !== expected.name.normalize();
  const about = hasOtherName ? ` This report is about ${expected.name}.` : "";
  if (hasOtherLength) return `${file.name} is not the recording that was analysed: its length differs.${about}`;
  if (print) {
    const sameName = hasOtherName ? "" : ", although it has the same name";
    return `${file.name} is not the file that was analysed${sameName}.${about} The times fit only if it is a converted copy.`;
  }
  return hasOtherName ? `${file.name} may be another recording.${about}` : "";
}

async function choose(file) {
  chosen = file;
  pageState.remove("loaded");
  byId("screen").hidden = accept.hidden = true;
  video.pause();
  clearSlides();
  URL.revokeObjectURL(video.src);
  const [print, isPlayable] = await Promise.all([
    expected.fingerprint ? fingerprint(file).catch(() => null) : null,
    opens(video, URL.createObjectURL(file)),
  ]);
  if (chosen !== file) return;
  doubt = doubtAbout(file, print);
  if (!isPlayable) {
    if (doubt) say(`${file.name} is not the file that was analysed, and cannot be played. Choose ${expected.name}.`);
    else sayUnplayable();
  } else if (doubt) {
    say(doubt);
    accept.hidden = false;
  } else show();
}

function sayUnplayable() {
  say("This browser cannot play the recording. Try another browser, or open it in a video player and go by the times on this page.");
}

function show() {
  const lacksPicture = "hasVideo" in expected && !video.videoWidth;
  say(doubt, lacksPicture && "This browser plays only the sound of this file. For the picture, try another browser or a copy in MP4 with H.264.");
  video.classList.toggle("sound-only", !video.videoWidth);
  video.onerror = sayUnplayable;
  pageState.add("loaded");
  byId("screen").hidden = false;
  accept.hidden = true;
  picker.blur(); // so that Space pauses, and reopens no dialog
  if (video.videoWidth) drawSlides(video.src);
  if (wanted !== null) watch(wanted);
  else video.currentTime = history.state?.time ?? 0;
}

// Back and Forward can restore the chosen file without a `change` event.
function chooseRestored() {
  if (picker.files.length && !chosen) choose(picker.files[0]);
}

function watch(time) {
  wanted = time;
  chooseRestored();
  pageState.add("docked");
  if (!chosen) {
    say("Choose the recording first, and it will play from that moment.");
    picker.focus();
  }
  if (!pageState.contains("loaded")) return;
  wanted = null;
  video.currentTime = time;
  video.play().catch(() => {}); // where the browser forbids it, the reader presses play
}

picker.addEventListener("change", () => picker.files.length && choose(picker.files[0]));
accept.addEventListener("click", show);
byId("close").addEventListener("click", () => {
  video.pause();
  pageState.remove("docked");
});

for (const event of ["timeupdate", "seeking"]) {
  video.addEventListener(event, () => {
    document.body.style.setProperty("--played", `${Math.min(100, (100 * video.currentTime) / duration)}%`);
  });
}

addEventListener("pagehide", () => {
  if (pageState.contains("loaded")) history.replaceState({ time: video.currentTime }, "");
});
addEventListener("pageshow", () => {
  if (video.error || !video.readyState) chosen = null;
  setTimeout(chooseRestored); // forms are restored just after this event
});

// Space pauses wherever the focus is, except on the controls that need it. Enter presses buttons.
for (const type of ["keydown", "keyup"]) {
  addEventListener(type, (event) => {
    const isPlayerOpen = pageState.contains("loaded") && pageState.contains("docked");
    if (event.key !== " " || !isPlayerOpen || event.target.closest("#player, summary")) return;
    event.preventDefault();
    if (type === "keyup" || event.repeat) return;
    if (video.paused) video.play().catch(() => {});
    else video.pause();
  });
}
