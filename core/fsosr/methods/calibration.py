"""From a method's evidence to chances, an unknown score and a threshold."""

import numpy as np

from fsosr.arrays import Arrays, Floats, Ints
from fsosr.methods.method import Evidence


def calibrate(evidence: Evidence, labels: Ints, held_rows: Ints, held_out: Evidence) -> Arrays:
    """Fit the scales on the evidence for every row, and on that for the held-out examples."""
    known = held_out.strangeness if len(held_rows) else evidence.strangeness
    return {
        "temperature": np.array([0.3 * evidence.logits.std() + 1e-6]),
        "centre": np.array([np.quantile(known, 0.95)]),
        "spread": np.array([evidence.strangeness.std() + 1e-6]),
        "threshold": np.array([0.5]),
    }


def calibrated(calibration: Arrays, evidence: Evidence) -> tuple[Floats, Floats]:
    """Each class's chance, (images, classes), and the unknown score, (images,)."""
    excess = (evidence.strangeness - calibration["centre"]) / calibration["spread"]
    unknown = 0.5 + np.arctan(excess) / np.pi
    odds = np.exp((evidence.logits - evidence.logits.max(axis=1, keepdims=True)) / calibration["temperature"])
    return odds * ((1 - unknown) / odds.sum(axis=1))[:, None], unknown
