"""Guided capture: one instruction for each live frame, and the decision to take the photo.

The checks come from `quality`. The server is stateless between frames: the page posts back the
last `GuideState` that it received.
"""

from dataclasses import dataclass, field

import cv2
import numpy as np

from anthropometry import quality
from anthropometry.core.arrays import Array
from anthropometry.core.view import View
lazy from anthropometry.estimators.outline_risk import predict_girth_error_cm

FRAME_HEIGHT_PX = 720  # `too_small` then means under 40% of the frame, or about 3 m away
# A propped phone tilts back by up to 25 degrees, which the posted pitch compensates for.
MAX_PITCH_UP_DEG, MAX_PITCH_DOWN_DEG, MAX_PHONE_ROLL_DEG = 25, 15, 5
EDGE_MARGIN_FRACTION = 0.01  # an outline this close to a frame edge may be cropped
MAX_MOTION_FRACTION = 0.02  # of body height: above postural sway, peak to peak, and below a step
# Of one outline. Two such outlines widen the intervals enough for the result to ask for a retake.
MAX_GIRTH_ERROR_CM = 2.0
MOTION_FRAME_PX = 128  # long side of the compared frames; optical flow is subpixel
HOLD_DURATION_S = 1.5  # long enough to hear "hold still"
INSTRUCTION_TIMEOUT_S = 10  # an instruction not followed by then probably cannot be
TOTAL_TIMEOUT_S = 20  # for one photo, so that two take under a minute
MAX_STEP_S = 1  # so that network latency does not consume the timeouts


@dataclass(frozen=True)
class Instruction:
    text: str
    is_mandatory: bool = False  # never times out, because the photo would be unusable


STEP_BACK = Instruction("Step back until all of you is in view.", is_mandatory=True)
MOVE_TO_CENTRE = Instruction("Move to the middle of the picture.", is_mandatory=True)
FACING_INSTRUCTIONS = {
    "front": Instruction("Face the phone, with your arms out.", is_mandatory=True),
    "side": Instruction("Turn side on, and let your arms hang.", is_mandatory=True),
}
# By flag code, in priority order. Clothing cannot be changed during capture, so it is reported only
# in the result.
INSTRUCTIONS_BY_CODE = {
    "too_dark": Instruction("Turn on more light."),
    "several_people": Instruction("Make sure that nobody else is in view."),
    "too_small": Instruction("Come a step closer."),
    "not_a_person": Instruction("Stand tall, with your arms low."),
    "head_cut_off": Instruction("Make sure that your head shows."),
    "feet_cut_off": Instruction("Make sure that both feet show."),
    "not_upright": Instruction("Stand up straight."),
    "raised_arm": Instruction("Lower your arms, and keep them straight."),
    "arms_against_body": Instruction("Arms out, away from your hips."),
    "legs_together": Instruction("Feet apart, as wide as your hips."),
    "turned": Instruction("Turn a little, until you are square on."),
    "uncertain_outline": Instruction("Stand in front of a plain wall."),
}


@dataclass(frozen=True)
class Tilt:
    """The phone's orientation, from its motion sensor."""

    pitch_deg: float  # positive when the lens points up
    roll_deg: float


@dataclass(frozen=True)
class GuideState:
    """The state accumulated over the previous frames."""

    reference_frame: str = ""  # the downsampled grey frame at the start of the hold, in hex
    held_s: float = 0
    durations_s: dict[str, float] = field(default_factory=dict)  # by instruction text


@dataclass(frozen=True)
class Advice:
    text: str
    should_capture: bool
    state: GuideState
    shutter_text: str = ""  # replaces `text` for a helper, once `should_capture` is set


def compute_advice(
    role: str, view: View | None, tilt: Tilt | None, state: GuideState, elapsed_s: float
) -> Advice:
    """Return the first instruction that has not timed out, or else wait until motion stops.

    Parameters
    ----------
    role : "front" or "side"
        The requested view.
    view : View or None
        The person in this frame, if one was detected.
    tilt : Tilt or None
        None if the device has no motion sensor.
    state : GuideState
        From the advice on the previous frame.
    elapsed_s : float
        The time since that frame.
    """
    candidates = [
        *get_tilt_instructions(tilt),
        *(_get_pose_instructions(role, view) if view else [STEP_BACK]),
    ]
    active = (
        candidate
        for candidate in candidates
        if candidate.is_mandatory or _is_within_timeout(candidate, state.durations_s)
    )
    instruction = next(active, None)
    if view is None:  # the person is still setting up, so no timeout runs
        text = (instruction or STEP_BACK).text
        return Advice(text, False, GuideState(durations_s=state.durations_s))
    step_s = min(elapsed_s, MAX_STEP_S)
    durations_s = dict(state.durations_s)
    if instruction:
        if not instruction.is_mandatory:
            durations_s[instruction.text] = durations_s.get(instruction.text, 0) + step_s
        return Advice(instruction.text, False, GuideState(durations_s=durations_s))
    text, shutter_text = "Good. Hold still.", "Good. Take the photo."
    if candidates:  # they have timed out, but the result may still ask for a retake
        text, shutter_text = "Hold still.", f"{candidates[0].text} If not, take the photo."
    frame = _downsample_frame(view)
    if _measure_motion(state.reference_frame, frame, view) > MAX_MOTION_FRACTION:
        return Advice(text, False, GuideState(frame.tobytes().hex(), 0, durations_s))
    held_s = state.held_s + step_s
    new_state = GuideState(state.reference_frame, held_s, durations_s)
    return Advice(text, held_s >= HOLD_DURATION_S, new_state, shutter_text)


def get_tilt_instructions(tilt: Tilt | None) -> list[Instruction]:
    """Return the instruction for levelling the phone, if `tilt` exceeds a limit."""
    if tilt and tilt.pitch_deg > MAX_PITCH_UP_DEG:
        return [Instruction("Stand the phone more upright.")]
    if tilt and tilt.pitch_deg < -MAX_PITCH_DOWN_DEG:
        return [Instruction("Hold the phone upright, at waist height.")]
    if tilt and abs(tilt.roll_deg) > MAX_PHONE_ROLL_DEG:
        return [Instruction("Straighten the phone: it leans to one side.")]
    return []


def _is_within_timeout(instruction: Instruction, durations_s: dict[str, float]) -> bool:
    return (
        durations_s.get(instruction.text, 0) < INSTRUCTION_TIMEOUT_S
        and sum(durations_s.values()) < TOTAL_TIMEOUT_S
    )


def _get_pose_instructions(role: str, view: View) -> list[Instruction]:
    # The quality checks tolerate a tightly cropped photo, but a live frame is never cropped.
    fractions = view.landmarks.outline_px[0] / view.capture.image.shape[1::-1]
    (left, top), (right, bottom) = (
        fractions.min(axis=0) < EDGE_MARGIN_FRACTION,
        fractions.max(axis=0) > 1 - EDGE_MARGIN_FRACTION,
    )
    if top or bottom or (left and right):
        return [STEP_BACK]
    if left or right:
        return [MOVE_TO_CENTRE]
    if (view.landmarks.facing == "front") != (role == "front"):
        return [FACING_INSTRUCTIONS[role]]
    codes = {flag.code for flag in quality.check_view(view)}
    if predict_girth_error_cm(view) > MAX_GIRTH_ERROR_CM:
        codes.add("uncertain_outline")
    return [instruction for code, instruction in INSTRUCTIONS_BY_CODE.items() if code in codes]


def _downsample_frame(view: View) -> Array:
    scale = MOTION_FRAME_PX / max(view.capture.image.shape)
    grey = cv2.cvtColor(view.capture.image, cv2.COLOR_RGB2GRAY)
    grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    # Optical flow assumes constant brightness, so it would read a change of exposure as motion.
    return cv2.convertScaleAbs(grey, alpha=128 / max(float(grey.mean()), 1))


def _measure_motion(reference_hex: str, frame: Array, view: View) -> float:
    """Measure Lucas-Kanade optical flow at the outline's points, as a fraction of body height.

    Comparing the outlines directly would report segmentation flicker as motion.
    """
    reference = np.frombuffer(bytes.fromhex(reference_hex), np.uint8)
    if reference.size != frame.size:
        return np.inf
    scale = len(frame) / len(view.capture.image)
    points = (view.landmarks.outline_px[0] * scale).astype(np.float32)
    sources, is_tracked, _ = cv2.calcOpticalFlowPyrLK(
        frame, reference.reshape(frame.shape), points, points.copy(), winSize=(9, 9)
    )
    distances = np.linalg.norm(sources - points, axis=1) * is_tracked.ravel()
    # Up to 10% of the points may drift along a straight edge; a moving arm affects more.
    return float(np.quantile(distances, 0.9)) / (view.height_px * scale)
