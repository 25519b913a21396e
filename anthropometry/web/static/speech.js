// Displays and speaks the guide's instructions.
const instruction = document.getElementById("instruction");
const MIN_DISPLAY_MS = 1500; // of one instruction
const REPEAT_INTERVAL_MS = 7000;
let lastSpokenAt = 0;

export function speakInstruction(text) {
  instruction.textContent = text;
  lastSpokenAt = performance.now();
  window.speechSynthesis?.cancel();
  window.speechSynthesis?.speak(Object.assign(new SpeechSynthesisUtterance(text), { lang: "en" }));
}

// A new instruction is dropped until the current one has been spoken, and displayed for MIN_DISPLAY_MS.
export function speakThrottled(text) {
  const elapsedMs = performance.now() - lastSpokenAt;
  const isIdle = elapsedMs > MIN_DISPLAY_MS && !window.speechSynthesis?.speaking;
  if (elapsedMs > REPEAT_INTERVAL_MS || (isIdle && text !== instruction.textContent)) speakInstruction(text);
}
