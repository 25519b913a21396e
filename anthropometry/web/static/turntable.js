// The 3D body as pre-rendered turntable frames, selected by dragging or with a slider.
const PIXELS_PER_FRAME = 12;

export async function showBody(result, request) {
  const [body, progress, link] = ["#body", "#body-progress", "#mesh"].map((id) => result.querySelector(id));
  try {
    const { frames, mesh } = await request;
    attachRotationControls(body.querySelector("img"), body.querySelector("input"), frames);
    link.firstElementChild.href = mesh;
    link.hidden = body.hidden = false;
    progress.textContent = "";
  } catch (error) {
    progress.textContent = error.message;
  }
}

function attachRotationControls(image, slider, frames) {
  function showFrame(frame) {
    slider.value = ((frame % frames.length) + frames.length) % frames.length;
    slider.ariaValueText = `${(360 * slider.value) / frames.length} degrees`;
    image.src = frames[slider.value];
  }

  let dragOriginX = 0;
  slider.max = frames.length - 1;
  slider.addEventListener("input", () => showFrame(Number(slider.value)));
  image.addEventListener("pointerdown", (event) => {
    image.setPointerCapture(event.pointerId);
    dragOriginX = event.clientX - slider.value * PIXELS_PER_FRAME;
  });
  image.addEventListener("pointermove", (event) => {
    if (!image.hasPointerCapture(event.pointerId)) return;
    showFrame(Math.round((event.clientX - dragOriginX) / PIXELS_PER_FRAME));
  });
  showFrame(0);
}
