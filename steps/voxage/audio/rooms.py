"""Synthetic impulse responses of rooms: the direct sound, and then a tail that dies away."""

import numpy as np

from voxage.audio.degradation import Room

# The direct sound's energy over the tail's. -6 dB is 1.5 m from a talker, in 100 m³ at RT60 0.6 s.
DIFFUSE_DIRECT_DB, FURNISHED_DIRECT_DB = -6.0, (-18.0, 6.0)
CROSSOVER_HZ = 2500


def make_impulse_response(
    room: Room, rt60: float, rate: int, rng: np.random.Generator
) -> np.ndarray:
    """The response until it has fallen by 60 dB, which takes `rt60` seconds."""
    seconds = np.arange(round(rt60 * rate)) / rate
    if room == "diffuse":  # Polack's model: white noise under one exponential
        response = rng.standard_normal(len(seconds)) * _decay(seconds, rt60)
        direct_decibels = DIFFUSE_DIRECT_DB
    else:
        response = _furnished_tail(seconds, rt60, rate, rng)
        direct_decibels = rng.uniform(*FURNISHED_DIRECT_DB)
    response[0] = np.sqrt(np.square(response[1:]).sum()) * 10 ** (direct_decibels / 20)
    return response


def _furnished_tail(
    seconds: np.ndarray, rt60: float, rate: int, rng: np.random.Generator
) -> np.ndarray:
    """Single reflections that thicken as the square of time, and whose treble dies sooner."""
    density = np.clip((seconds / rng.uniform(0.03, 0.12)) ** 2, 0.01, 1)
    arrives = (rng.random(len(seconds)) < density) & (seconds > rng.uniform(0.001, 0.01))
    reflections = arrives * rng.standard_normal(len(seconds)) / np.sqrt(density)
    steps = np.arange(-rate // 1000, rate // 1000 + 1)
    low_pass = np.sinc(2 * CROSSOVER_HZ / rate * steps) * np.hanning(len(steps))
    bass = np.convolve(reflections, low_pass / low_pass.sum(), "same")
    treble_rt60 = rt60 * rng.uniform(0.5, 1)
    return bass * _decay(seconds, rt60) + (reflections - bass) * _decay(seconds, treble_rt60)


def _decay(seconds: np.ndarray, rt60: float) -> np.ndarray:
    return np.exp(seconds * (np.log(1e-3) / rt60))
