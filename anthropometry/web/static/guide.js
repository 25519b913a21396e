// Guided capture. The server analyses each frame; this module relays its advice, and takes the photos.
import { Camera, encodeJpeg, releaseCanvas, scaleCanvas } from "./camera.js";
import { postForm } from "./post.js";
import { speakInstruction, speakThrottled } from "./speech.js";
import { getTilt, requestSensorPermission } from "./tilt.js";

const dialog = document.getElementById("camera");
const [video, level, shutter, step] = ["video", "#level", "#shutter", "#step"].map((selector) =>
  dialog.querySelector(selector),
);
const MIN_FRAME_INTERVAL_MS = 250; // at most 4 frames per second, to leave server time for other users
const REQUEST_TIMEOUT_MS = 5000;
const RETRY_DELAY_MS = 1000;
const OUTAGE_NOTICE_MS = 3000; // a shorter outage is not announced
const MAX_OUTAGE_MS = 30_000;
const SHUTTER_DEBOUNCE_MS = 2000; // longer than a double tap, and shorter than a quarter turn
const CLOSE_DELAY_MS = 600; // so that a double tap's second tap does not reach the page under the dialog
const COUNTDOWN_S = 10;
const INITIAL_INSTRUCTIONS = {
  user: "Stand the phone upright, at about waist height.",
  environment: "Hold the phone upright at waist height, three steps away.",
};
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Must be called in a user gesture: iOS allows the sensor's prompt and the first utterance only there.
export function requestGuidePermissions() {
  requestSensorPermission();
  speakInstruction("");
}

// Resolves to whether every photo of `roles` was taken. `facing` is "user" for self-capture.
export async function runGuidedCapture(facing, roles, onPhoto) {
  const [camera, closeController] = [new Camera(video, facing), new AbortController()];
  const { signal } = closeController;
  const closed = new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  closed.then(() => (closeController.abort(), camera.close()));
  step.textContent = "";
  shutter.disabled = true;
  shutter.textContent = facing === "user" ? `Shoot in ${COUNTDOWN_S} s` : "Take the photo";
  dialog.showModal();
  speakInstruction(INITIAL_INSTRUCTIONS[facing]);
  let wakeLock;
  try {
    await camera.open();
    wakeLock = await navigator.wakeLock?.request().catch(() => null);
    drawLevel(camera, signal);
    for (const role of roles) {
      signal.throwIfAborted();
      step.textContent = role === "front" ? "Front photo" : "Side photo";
      const shutterDelayMs = role === roles[0] ? 0 : SHUTTER_DEBOUNCE_MS;
      const capture = await waitForCapture({ role, camera, isSelfCapture: facing === "user", shutterDelayMs }, closed);
      signal.throwIfAborted();
      onPhoto(role, await encodeJpeg(capture.canvas, `${role}.jpg`, 0.95), capture.pitch, facing);
      speakInstruction(role === roles.at(-1) ? "Done. You can relax." : "Got it. Now turn side on.");
    }
    await sleep(CLOSE_DELAY_MS);
    return true;
  } catch (error) {
    window.speechSynthesis?.cancel();
    if (signal.aborted) return false;
    if (step.textContent) speakInstruction("The guide has stopped. Come back to the phone.");
    throw error;
  } finally {
    wakeLock?.release();
    if (!signal.aborted) dialog.close();
    await closed;
  }
}

// Resolves to the first capture: a frame that the server accepts (self-capture only), or the shutter button's.
// Resolves early if `closed` does.
async function waitForCapture(options, closed) {
  const controller = new AbortController();
  const attempt = { ...options, signal: controller.signal, isCounting: false };
  try {
    return await Promise.race([captureOnAdvice(attempt), captureOnClick(attempt), closed]);
  } finally {
    controller.abort();
    shutter.disabled = true;
  }
}

async function captureOnAdvice(attempt) {
  let [state, lastFrameAt, unansweredSince] = [{}, performance.now(), null];
  for (;;) {
    const [capture, now] = [await attempt.camera.grabFrame(), performance.now()];
    unansweredSince ??= now;
    try {
      const advice = await requestAdvice(attempt, capture, state, (now - lastFrameAt) / 1000);
      if (advice.should_capture && attempt.isSelfCapture) return capture; // the same frame that the server analysed
      [state, lastFrameAt, unansweredSince] = [advice.state, now, null];
      level.classList.toggle("good", advice.level);
      if (!attempt.isCounting) speakThrottled(advice.should_capture ? advice.shutter_text : advice.text);
      await sleep(now + MIN_FRAME_INTERVAL_MS - performance.now());
    } catch (error) {
      const outageMs = performance.now() - unansweredSince;
      if (attempt.signal.aborted || !error.isTransient || outageMs > MAX_OUTAGE_MS) throw error;
      if (outageMs > OUTAGE_NOTICE_MS && !attempt.isCounting) speakThrottled("Waiting for the server.");
      await sleep(RETRY_DELAY_MS);
    }
    releaseCanvas(capture.canvas);
  }
}

async function requestAdvice({ role, signal }, { canvas, pitch, roll }, state, elapsed) {
  const frame = await encodeJpeg(scaleCanvas(canvas, Number(dialog.dataset.frameHeight)), "frame.jpg", 0.85);
  const fields = { role, frame, pitch, roll, elapsed, state: JSON.stringify(state) };
  return postForm("frame", fields, signal, REQUEST_TIMEOUT_MS);
}

async function captureOnClick(attempt) {
  await sleep(attempt.shutterDelayMs);
  attempt.signal.throwIfAborted();
  shutter.disabled = false;
  await new Promise((resolve) => (shutter.onclick = resolve));
  shutter.disabled = attempt.isCounting = true;
  for (let remainingS = attempt.isSelfCapture ? COUNTDOWN_S : 0; remainingS > 0; remainingS--) {
    speakInstruction(String(remainingS));
    await sleep(1000);
    attempt.signal.throwIfAborted();
  }
  return attempt.camera.grabFrame();
}

function drawLevel(camera, signal) {
  const { pitch, roll } = getTilt(camera.facing);
  level.hidden = pitch === undefined;
  level.firstElementChild.style.transform = `translateY(${Math.max(-40, Math.min(pitch, 40))}px) rotate(${roll}deg)`;
  if (!signal.aborted) requestAnimationFrame(() => drawLevel(camera, signal));
}

dialog.querySelector("#stop").addEventListener("click", () => dialog.close());
