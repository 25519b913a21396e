// The camera stream. A stream that stops is reopened, and never yields a stale frame.
import { getTilt } from "./tilt.js";

const FRAME_TIMEOUT_MS = 5000;
const MAX_REOPEN_COUNT = 2;
const STOPPED_MESSAGE = "The camera has stopped. Close other apps that use it, or take or choose the photos below.";
const DENIED_MESSAGE = "The camera could not be opened. Allow it in the browser, or take or choose the photos below.";

export class Camera {
  #video;
  #stream;
  #reopenCount = 0;
  #pendingFrame = null; // shared by concurrent callers, so that the stream is reopened once
  #isClosed = false;

  // `facing` is "user" or "environment". A device with one camera may open the other.
  constructor(video, facing) {
    this.#video = video;
    this.facing = facing;
  }

  async open(failureMessage = DENIED_MESSAGE) {
    // 4:3 is the whole sensor, so a person can stand closer than in a video's 16:9.
    const constraints = { facingMode: this.facing, width: { ideal: 1920 }, height: { ideal: 1440 } };
    this.#stopStream();
    try {
      this.#stream = await navigator.mediaDevices.getUserMedia({ video: constraints });
    } catch {
      throw new Error(failureMessage);
    }
    if (this.#isClosed) return this.#stopStream();
    this.facing = this.#stream.getVideoTracks()[0].getSettings().facingMode || this.facing;
    this.#video.classList.toggle("mirrored", this.facing === "user");
    this.#video.srcObject = this.#stream;
    this.#video.play().catch(() => {}); // a failure is detected as a frame timeout
  }

  close() {
    this.#isClosed = true;
    this.#stopStream();
  }

  // Resolves to {canvas, pitch, roll} for the next frame.
  async grabFrame() {
    await (this.#pendingFrame ??= this.#waitForFrame().finally(() => (this.#pendingFrame = null)));
    const canvas = createCanvas(this.#video.videoWidth, this.#video.videoHeight);
    canvas.getContext("2d").drawImage(this.#video, 0, 0);
    return { canvas, ...getTilt(this.facing) };
  }

  async #waitForFrame() {
    while (!(await this.#hasNewFrame())) {
      if (this.#isClosed || ++this.#reopenCount > MAX_REOPEN_COUNT) throw new Error(STOPPED_MESSAGE);
      await this.open(STOPPED_MESSAGE);
    }
  }

  #hasNewFrame() {
    const [track] = this.#stream.getVideoTracks();
    if (track.readyState === "ended") return false;
    return new Promise((resolve) => {
      setTimeout(resolve, FRAME_TIMEOUT_MS, false);
      track.onended = () => resolve(false);
      this.#video.requestVideoFrameCallback(() => resolve(track.readyState === "live"));
    });
  }

  #stopStream() {
    if (this.#video.srcObject === this.#stream) this.#video.srcObject = null;
    this.#stream?.getTracks().forEach((track) => track.stop());
  }
}

function createCanvas(width, height) {
  return Object.assign(document.createElement("canvas"), { width, height });
}

export function scaleCanvas(source, height) {
  const canvas = createCanvas(Math.round((source.width * height) / source.height), height);
  const context = Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" });
  context.drawImage(source, 0, 0, canvas.width, height);
  return canvas;
}

export async function encodeJpeg(canvas, name, quality) {
  const blob = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", quality));
  releaseCanvas(canvas);
  return new File([blob], name, { type: "image/jpeg" });
}

// Safari caps the memory of all canvases, and is slow to garbage-collect them.
export function releaseCanvas(canvas) {
  canvas.width = canvas.height = 0;
}
