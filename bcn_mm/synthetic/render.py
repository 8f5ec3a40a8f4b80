"""Draws one video: an object that moves in front of a scene."""

import colorsys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bcn_mm.core.seeding import keyed_rng
from bcn_mm.synthetic.world import GESTURES, Concept, Scene
from bcn_mm.video.decode import Frames
from bcn_mm.video.encode import write_video
from bcn_mm.video.frame_folder import write_frame_folder

FRAMES, HEIGHT, WIDTH, RATE = 20, 48, 56, 10
Field = NDArray[np.floating]
Track = tuple[Field, Field, Field, float]  # x, y and scale by frame, and the tilt

# Distance outside the outline, in units of the object's radius.
OUTLINES: dict[str, Callable[[Field, Field], Field]] = {
    "disc": lambda x, y: np.hypot(x, y) - 0.85,
    "ring": lambda x, y: np.abs(np.hypot(x, y) - 0.8) - 0.2,
    "triangle": lambda x, y: np.maximum(0.866 * np.abs(x) - 0.5 * y, y) - 0.55,
    "cross": lambda x, y: np.maximum(np.minimum(np.abs(x), np.abs(y)) - 0.22, np.hypot(x, y) - 1.1),
    "bar": lambda x, y: np.maximum(np.abs(x) - 1.15, np.abs(y) - 0.3),
    "pair": lambda x, y: np.hypot(np.abs(x) - 0.7, y) - 0.42,
}
# How much of the swing goes into x, y and size. A mirror image moves in the same way.
SWINGS = {"sliding": (1, 0, 0), "bouncing": (0, 1, 0), "circling": (1, 1, 0), "zooming": (0, 0, 1)}


@dataclass(frozen=True)
class Shot:
    """One video to make. Shots with the same `look` share colours and size, as clips of one recording do."""

    video: str
    concept: Concept
    scene: Scene
    look: int
    take: int
    shake: float = 0.0
    first_frame: int = 0


def write_shot(folder: Path, shot: Shot) -> None:
    """A JPEG gets the first frame, and a name without a suffix becomes a folder of frames."""
    path = folder / shot.video
    if path.suffix in (".gif", ".jpg"):
        first, *rest = map(Image.fromarray, render(shot))
        path.parent.mkdir(parents=True, exist_ok=True)
        first.save(
            path,
            save_all=path.suffix == ".gif",
            append_images=rest if path.suffix == ".gif" else [],
            duration=1000 // RATE,
            quality=90,
        )
    elif path.suffix:
        write_video(path, render(shot)[shot.first_frame :], rate=RATE)
    else:
        write_frame_folder(path, render(shot))


def render(shot: Shot) -> Frames:
    """(FRAMES, HEIGHT, WIDTH, 3)."""
    look, take = keyed_rng(shot.look, "look"), keyed_rng(shot.take, "take")
    camera = take.normal(0, shot.shake, (2, FRAMES, 1, 1)).astype(np.float32)
    x = (np.arange(WIDTH, dtype=np.float32) - WIDTH / 2) / HEIGHT + camera[0]
    y = (np.arange(HEIGHT, dtype=np.float32)[:, None] - HEIGHT / 2) / HEIGHT + camera[1]
    background = _background(shot.scene, x, y, look)
    colour = 255 * np.array(colorsys.hsv_to_rgb(look.random(), look.uniform(0.1, 0.5), 1.0), np.float32)
    cover = _cover(shot.concept, x, y, look.uniform(0.17, 0.23), take)[..., None]
    return np.clip(background + cover * (colour - background), 0, 255).astype(np.uint8)


def _background(scene: Scene, x: Field, y: Field, rng: np.random.Generator) -> Field:
    sky, ground = (np.array([scene.sky, scene.ground]) + rng.normal(0, 8, (2, 3))).astype(np.float32)
    hills = 0.05 * np.sin(rng.uniform(4, 12) * x + rng.uniform(0, 7))
    below = np.clip((y - rng.uniform(-0.15, 0.25) + hills) * 20, 0, 1)[..., None]
    texture = np.sin(rng.uniform(8, 25) * x + rng.uniform(0, 7)) * np.sin(rng.uniform(8, 25) * y + rng.uniform(0, 7))
    return sky + below * (ground - sky) + rng.uniform(4, 14) * texture[..., None]


def _cover(concept: Concept, x: Field, y: Field, radius: float, rng: np.random.Generator) -> Field:
    """The share of each pixel that the object hides, (FRAMES, HEIGHT, WIDTH)."""
    centre_x, centre_y, scale, tilt = (_gesture if concept.motion in GESTURES else _swing)(concept.motion, rng)
    dx, dy, size = x - centre_x, y - centre_y, radius * scale
    cos, sin = float(np.cos(tilt)), float(np.sin(tilt))
    outside = OUTLINES[concept.shape]((cos * dx + sin * dy) / size, (cos * dy - sin * dx) / size)
    return np.clip(0.5 - outside * size * HEIGHT, 0, 1)


def _swing(motion: str, rng: np.random.Generator) -> Track:
    period = rng.uniform(7, 11) * float(rng.choice([-1, 1]))
    phase = 2 * np.pi * (np.arange(FRAMES, dtype=np.float32) / period + rng.random())[:, None, None]
    sideways, upwards, growth = SWINGS[motion]
    swing, tilt = rng.uniform(0.1, 0.15), rng.uniform(-0.35, 0.35)
    x = rng.uniform(-0.08, 0.08) + sideways * swing * np.cos(phase)
    y = rng.uniform(-0.08, 0.08) + upwards * swing * np.sin(phase)
    return x, y, 1 + growth * 2.8 * swing * np.sin(phase), tilt


def _gesture(motion: str, rng: np.random.Generator) -> Track:
    """One value sweeps its range evenly and the others rest anywhere in theirs, so no single frame tells the class."""
    moving, stops = GESTURES[motion]
    values = np.repeat(rng.uniform(-1, 1, (3, 1)), FRAMES, axis=1).astype(np.float32)
    values[moving] = np.interp((np.arange(FRAMES) + 0.5) / FRAMES, np.linspace(0, 1, len(stops)), stops)
    x, y, size = values[..., None, None]
    return 0.25 * x, 0.25 * y, 1 + 0.45 * size, rng.uniform(-0.35, 0.35)
