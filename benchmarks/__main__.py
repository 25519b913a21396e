"""`python -m benchmarks [TOPIC]...` runs each topic in a separate process; by default all."""

import subprocess
import sys

# `sizes` reads the results that `bodym` writes, and `ordering` those of `everyday`.
TOPICS = (
    "speed",
    "commands",
    "bodym",
    "calibration",
    "everyday",
    "ordering",
    "poses",
    "framing",
    "rendered",
    "indices",
    "repeats",
    "history",
    "likeness",
    "segmentation",
    "trust",
    "mishaps",
    "wrong_inputs",
    "sizes",
    "garments",
    "size_experiment",
    "body",
    "definitions",
    "age",
    "derivations",
    "synth",
    "deep",
    "batch",
    "pairing",
    "phone_page",
    "api",
)

failed = []
for topic in sys.argv[1:] or TOPICS:
    print(f"\n## {topic}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{topic}"], check=False).returncode:
        failed.append(topic)
sys.exit(f"Did not finish: {', '.join(failed)}" if failed else 0)
