"""Video frames of a person who sways in front of a noisy camera."""

import cv2
import numpy as np

FRAME_INTERVAL_S = 0.25
_FRAME_COUNT = 12  # one period of 3 s, as in quiet standing
_NOISE_STD, _FLICKER_STD = 5, 0.02  # in grey levels, and as a fraction of the exposure


def make_swaying_frames(image, amplitude):
    """Shear `image` about its bottom edge, so that its top moves by `amplitude` of its height."""
    random, (height, width), frames = np.random.default_rng(0), image.shape[:2], []
    for shear in amplitude * np.sin(np.linspace(0, 2 * np.pi, _FRAME_COUNT, endpoint=False)):
        matrix = np.array([[1, -shear, shear * height], [0, 1, 0]])
        frame = cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
        noise = _NOISE_STD * random.standard_normal(frame.shape, np.float32)
        frames.append(
            (frame * random.normal(1, _FLICKER_STD) + noise).clip(0, 255).astype(np.uint8)
        )
    return frames
