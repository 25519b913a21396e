// Submits the form and renders the response. Any input change clears the result and aborts a pending request.
import { openEditor, setImages } from "./editor.js";
import { requestGuidePermissions, runGuidedCapture } from "./guide.js";
import { getPhotoFields, photos, ROLES, setPhoto, swapPhotos } from "./photos.js";
import { postForm } from "./post.js";
import { showBody } from "./turntable.js";

const form = document.querySelector("form");
const [result, errorElement, editor, retakeDialog, tapeFields] = ["result", "problem", "editor", "retake", "tapes"].map(
  (id) => document.getElementById(id),
);
const CHECK_TIMEOUT_MS = 10_000;
let requestController = new AbortController();
let savedAs = "";
let chosenUnits = null; // by the result's buttons; otherwise the units follow the typed height
let isGuideRunning = false;

// The editor is modal, so it has its own copy of the status line.
function setStatusText(text) {
  for (const line of document.querySelectorAll(".progress")) line.textContent = text;
}

function clearResult() {
  requestController.abort();
  form.ariaBusy = "false";
  result.replaceChildren();
  clearError();
  setStatusText("");
}

function clearError() {
  errorElement.textContent = "";
  form.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
}

function findFieldGroup(field) {
  return form.querySelector(`[data-field~="${CSS.escape(field)}"]`);
}

function getTypedFields() {
  return Object.fromEntries(new FormData(form));
}

function showError(message, field) {
  const group = findFieldGroup(field || "none") ?? findFieldGroup("none");
  group.after(errorElement);
  errorElement.textContent = message;
  const input = [...group.querySelectorAll("input:not([type=file])")].findLast((element) => element.offsetParent);
  input?.setAttribute("aria-invalid", "true");
  input?.focus();
  errorElement.scrollIntoView({ block: "center" });
}

// `reply` confirms or denies that an existing roster row is this person's.
async function submitMeasurement(reply = {}) {
  clearResult();
  const limitMb = Number(form.dataset.limitMb);
  if (ROLES.reduce((bytes, role) => bytes + (photos[role]?.file.size ?? 0), 0) > (limitMb - 1) * 1e6) {
    return showError(`The photos are too large: together they must be under ${limitMb} MB.`, "front");
  }
  const { signal } = (requestController = new AbortController());
  const fields = { ...getTypedFields(), ...getPhotoFields(), earlier: savedAs, ...reply };
  form.ariaBusy = "true";
  setStatusText("Measuring…");
  document.getElementById("cancel").scrollIntoView({ block: "nearest" });
  try {
    const response = await postForm("measure", fields, signal);
    if (!signal.aborted) renderResponse(response, signal);
  } catch (error) {
    if (signal.aborted) return;
    clearResult();
    editor.close();
    showError(error.message, error.field);
  }
}

function renderResponse(response, signal) {
  form.ariaBusy = "false";
  savedAs = response.saved_as ?? savedAs;
  if (response.swapped) swapPhotos();
  setImages(response.editor_images);
  result.innerHTML = response.html; // the server has escaped it
  if (chosenUnits) showUnits(chosenUnits);
  setStatusText(editor.open ? "Press Done to see the new result." : "");
  focusResult();
  if (result.querySelector("#body")) showBody(result, postForm("body", response.row, signal));
}

function focusResult() {
  result.focus({ preventScroll: true });
  result.scrollIntoView();
}

function showUnits(units) {
  chosenUnits = units;
  for (const part of result.querySelectorAll("[data-units]")) part.hidden = part.dataset.units !== units;
  for (const button of result.querySelectorAll("[data-action=units]")) button.ariaPressed = button.value === units;
}

function showHeightFields(parentForm) {
  const unit = parentForm.elements.height_unit.value;
  for (const label of parentForm.querySelectorAll("[data-unit]")) label.hidden = label.dataset.unit !== unit;
}

// Copies a form in the result into the main form, which gains any tape field that it lacks.
// An untouched form is not sent, because a blank tape field clears the saved value.
function submitStep(stepForm) {
  const inputs = [...stepForm.querySelectorAll("input")];
  if (!inputs.some((input) => input.value || input.defaultValue)) return inputs[0].focus();
  for (const group of stepForm.querySelectorAll("[data-field]")) {
    if (!findFieldGroup(group.dataset.field)) tapeFields.append(group.cloneNode(true));
  }
  for (const [name, value] of new FormData(stepForm)) form.elements[name].value = value;
  showHeightFields(form);
  submitMeasurement();
}

// The typed fields are validated first, so that nobody poses for photos that cannot be measured.
async function takePhotos(facing, roles) {
  if (isGuideRunning) return;
  isGuideRunning = true;
  requestGuidePermissions();
  clearError();
  try {
    await postForm("check", getTypedFields(), new AbortController().signal, CHECK_TIMEOUT_MS);
    if (await runGuidedCapture(facing, roles, setPhoto)) submitMeasurement();
  } catch (error) {
    showError(error.message, error.field || "camera");
  } finally {
    isGuideRunning = false;
  }
}

// The guide is rerun in the mode that took the photos. For other photos, a dialog asks for the mode.
function retakePhotos(roles) {
  const facing = roles.map((role) => photos[role]?.facing).find(Boolean);
  if (facing) return takePhotos(facing, roles);
  retakeDialog.querySelector("h2").textContent = roles.length > 1 ? "Both photos" : `The ${roles[0]} photo`;
  retakeDialog.querySelector("form").onsubmit = ({ submitter }) => {
    retakeDialog.close();
    if (submitter.value === "file") chooseFiles(roles);
    else if (submitter.value) takePhotos(submitter.value, roles);
  };
  retakeDialog.showModal();
}

function chooseFiles(roles) {
  const input = document.getElementById(roles[0]);
  input.focus();
  input.scrollIntoView({ block: "center" });
  if (roles.length === 1) input.click();
}

function resetPage() {
  if (!confirm("Clear these photos and this result from the page?")) return;
  form.reset();
  form.append(errorElement); // it may be among the tape fields
  tapeFields.replaceChildren();
  for (const role of ROLES) setPhoto(role, null);
  [savedAs, chosenUnits] = ["", null];
  showHeightFields(form);
  window.scrollTo(0, 0);
}

// Click handlers by `data-action`. They are delegated, because most buttons are in the result's HTML.
const ACTIONS = {
  guide(facing) {
    const missing = ROLES.filter((role) => !photos[role]);
    takePhotos(facing, missing.length ? missing : ROLES);
  },
  cancel: clearResult,
  measure: () => submitMeasurement(),
  replace: (id) => submitMeasurement({ replaces: id }),
  add: () => submitMeasurement({ is_new: "yes" }),
  edit: openEditor,
  retake: (roles) => retakePhotos(roles.split(" ")),
  sex(sex) {
    form.elements.sex.value = sex;
    submitMeasurement();
  },
  units: showUnits,
  restart: resetPage,
};

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-action]");
  if (button) ACTIONS[button.dataset.action](button.value);
});
document.addEventListener("change", ({ target }) => target.name === "height_unit" && showHeightFields(target.form));
form.addEventListener("input", ({ target }) => {
  clearResult();
  if (target.closest(".photo")) setImages({}); // the editor keeps no copy of a replaced photo
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  submitMeasurement();
});
result.addEventListener("submit", (event) => {
  event.preventDefault();
  submitStep(event.target);
});

let hasStrokeChanges = false;
editor.addEventListener("strokes", () => {
  clearResult();
  hasStrokeChanges = true;
});
editor.addEventListener("close", () => {
  const isIdle = form.ariaBusy !== "true" && !errorElement.textContent;
  const isUnmeasured = hasStrokeChanges && !result.hasChildNodes() && isIdle;
  hasStrokeChanges = false;
  if (isUnmeasured) submitMeasurement();
  else if (result.hasChildNodes()) focusResult();
});
