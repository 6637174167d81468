// The server draws the page. This fetches its panels again, and swaps in those that have changed.
const EVERY_MS = 1000;

function show(id, html) {
  const part = document.getElementById(id);
  if (part.innerHTML !== html) part.innerHTML = html;
}

async function refresh() {
  try {
    const response = await fetch(`${location.pathname}?panels`, { signal: AbortSignal.timeout(10 * EVERY_MS) });
    if (!response.ok) throw new Error(response.statusText);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const part of fresh.querySelectorAll("body > [id]")) show(part.id, part.innerHTML);
    document.body.classList.remove("stale");
  } catch {
    show("notice", "engage has stopped, so these figures are old. The report is in its folder.");
    document.body.classList.add("stale");
  }
  setTimeout(refresh, EVERY_MS);
}

setTimeout(refresh, EVERY_MS);
