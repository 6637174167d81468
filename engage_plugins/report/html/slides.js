// Slide pictures are taken here, from the reader's copy, so that the report itself holds none.
const slidePictures = [...document.querySelectorAll(".slides canvas")];
const PICTURE_WIDTH = 640;
let slideSource = null;

function clearSlides() {
  slideSource?.removeAttribute("src");
  slideSource?.load();
  slideSource = null;
  for (const canvas of slidePictures) canvas.hidden = true;
}

async function drawSlides(url) {
  if (!slidePictures.length) return;
  const source = (slideSource = document.createElement("video")); // apart from the one that plays
  source.muted = source.playsInline = true;
  if (!(await opens(source, url))) return;
  for (const canvas of slidePictures) {
    await new Promise((resolve) => {
      source.onseeked = resolve;
      source.currentTime = Number(canvas.dataset.time);
    });
    if (source !== slideSource) return;
    const [x, y, width, height] = (canvas.dataset.region ?? "0 0 1 1")
      .split(" ")
      .map((share, n) => share * (n % 2 ? source.videoHeight : source.videoWidth));
    canvas.width = PICTURE_WIDTH;
    canvas.height = Math.min((PICTURE_WIDTH * height) / width, 2 * PICTURE_WIDTH);
    canvas.getContext("2d").drawImage(source, x, y, width, height, 0, 0, canvas.width, canvas.height);
    canvas.hidden = false;
  }
  source.removeAttribute("src"); // frees the decoder
  source.load();
}
