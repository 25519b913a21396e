// The phone's tilt. Orientation events have the same signs on iOS and Android; motion events do not.
const RADIANS_PER_DEGREE = Math.PI / 180;
let upVector = null; // in the phone's axes: x to the right, y to its top, z out of the screen

window.addEventListener("deviceorientation", ({ beta, gamma }) => {
  if (beta === null) return;
  const [betaRad, gammaRad] = [beta * RADIANS_PER_DEGREE, gamma * RADIANS_PER_DEGREE];
  upVector = {
    x: -Math.cos(betaRad) * Math.sin(gammaRad),
    y: Math.sin(betaRad),
    z: Math.cos(betaRad) * Math.cos(gammaRad),
  };
});

// iOS prompts only in a user gesture. Without the sensor, capture continues with no level indicator.
export function requestSensorPermission() {
  window.DeviceOrientationEvent?.requestPermission?.().catch(() => {});
}

// Returns the camera's pitch (positive upwards) and roll in degrees, or {} without a sensor.
export function getTilt(facing) {
  if (!upVector) return {};
  const deviceRoll = Math.atan2(upVector.x, upVector.y) / RADIANS_PER_DEGREE;
  // An iPad measures the screen's angle from landscape, but its sensor's axes from portrait.
  // So the angles that the screen's shape implies are candidates too, and the nearest is taken.
  const isLandscape = screen.orientation?.type.startsWith("landscape");
  const screenAngles = [screen.orientation?.angle ?? window.orientation ?? 0, ...(isLandscape ? [90, 270] : [0, 180])];
  const rolls = screenAngles.map((angle) => ((deviceRoll - angle + 900) % 360) - 180);
  const pitch = Math.asin(facing === "user" ? upVector.z : -upVector.z) / RADIANS_PER_DEGREE;
  return { pitch, roll: rolls.sort((a, b) => Math.abs(a) - Math.abs(b))[0] };
}
