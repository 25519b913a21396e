"""A phone camera model: blur, exposure, tone curve, noise and JPEG compression."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from anthropometry.core.arrays import Array, Image
from anthropometry.synth.materials import GAMMA

_TONE_CURVE_LEVELS = 4096
_KNEE = 0.7  # brighter light than this is compressed toward white


@dataclass(frozen=True)
class Sensor:
    exposure: float
    flare: float  # stray light, which lifts the blacks
    blur_px: float
    noise: float  # in levels of 255
    jpeg_quality: int

    def render_image(self, light: Array, rng: Generator) -> Image:
        """Convert the linear RGB `light` to an RGB uint8 image."""
        light = cv2.GaussianBlur(light, (0, 0), self.blur_px)
        gain = self.exposure / np.sqrt(light[::8, ::8].mean() + 0.02)  # partial auto-exposure
        levels = (
            (light * np.float32(gain * _TONE_CURVE_LEVELS / 2))
            .clip(0, _TONE_CURVE_LEVELS - 1)
            .astype(np.uint16)
        )
        noise = rng.standard_normal((*light.shape[:2], 1), dtype=np.float32) * self.noise
        image = (self._compute_tone_curve().take(levels) + noise).clip(0, 255).astype(np.uint8)
        _, data = cv2.imencode(
            ".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, self.jpeg_quality]
        )
        return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB))

    def _compute_tone_curve(self) -> Array:
        light = np.linspace(0, 2, _TONE_CURVE_LEVELS, dtype=np.float32) + self.flare
        shoulder = _KNEE + (1 - _KNEE) * np.tanh((light - _KNEE) / (1 - _KNEE))
        return 255 * np.minimum(light, np.maximum(shoulder, _KNEE)) ** (1 / GAMMA)


def sample_sensor(rng: Generator) -> Sensor:
    return Sensor(
        exposure=rng.uniform(0.4, 0.8),
        flare=rng.uniform(0, 0.015),
        blur_px=rng.uniform(0.35, 0.9),
        noise=rng.uniform(0.5, 4),
        jpeg_quality=int(rng.integers(60, 96)),
    )
