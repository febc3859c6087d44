"""Films of a model as it runs: GIF through Pillow, which Matplotlib brings, and MP4 through ffmpeg."""

from __future__ import annotations

import contextlib
import io
import itertools
import math
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from abm.clock import snapped
from abm.errors import InputError
from abm.memory import require_memory
from abm.model import Model
from abm.schedulers.stepwise import Rounds
from abm.visualizations.blitting import Blitter
from abm.visualizations.figures import blank_figure
from abm.visualizations.scenes import draw_scene, has_scene
from abm.visualizations.spaces import SpaceView
from abm.whole_files import WholeFile

FRAMES, MOST_FRAMES, FRAMES_A_SECOND = 100, 2000, 10
_INCHES, _DOTS_PER_INCH = (6.4, 7.2), 100  # H.264 needs an even number of pixels
_LAST_FRAME_SECONDS = 1.5  # so that a looping GIF shows where it ends


class Film:
    """Frames of one model, from `start` to `end`. Whatever cannot be filmed is refused here, before the run."""

    def __init__(
        self,
        model: Any,
        suffix: str,
        start: float,
        end: float,
        *,
        frames: int | None = None,
        color_by: str | None = None,
        zoom: str | None = None,
        title: str | None = None,
    ) -> None:
        if suffix not in _ENCODERS:
            raise InputError(f"a video's name ends in {' or '.join(_ENCODERS)}, not {suffix!r}")
        if suffix == ".mp4" and shutil.which("ffmpeg") is None:
            raise InputError(
                "an .mp4 needs ffmpeg; install it (apt install ffmpeg, brew install ffmpeg or winget install ffmpeg), "
                "or write a .gif, which needs nothing more"
            )
        if not has_scene(model):
            raise InputError(f"{type(model).__name__} has no space to film")
        if not start <= end < math.inf:
            raise InputError(f"a video needs a finite time to run until, from {start:g} on; not {end:g}")
        if frames is not None and not 1 <= frames <= MOST_FRAMES:
            raise InputError(f"a video has 1 to {MOST_FRAMES:,} frames after its first, not {frames:,}")
        self.model, self._encode = model, _ENCODERS[suffix]
        self.times = _frame_times(model, start, end, frames or FRAMES)
        if suffix == ".gif":  # Pillow holds every frame, and a copy
            require_memory(len(self.times), "frames of a GIF", 2 * math.prod(_INCHES) * _DOTS_PER_INCH**2)
        figure = blank_figure(model, title)
        figure.set(size_inches=_INCHES, dpi=_DOTS_PER_INCH)
        self._scene = draw_scene(model, figure.subplots(), color_by)
        if zoom is not None:
            if not isinstance(self._scene, SpaceView):
                raise InputError(f"the picture of {type(model).__name__} has no zoom")
            self._scene.zoom = zoom
            self._scene.update()
        self._blitter = Blitter(figure)

    def record(self, advance: Callable[[float], object]) -> bytes:
        """The finished file. `advance` runs the model until the time that it is given."""
        return self._encode(self._frames(advance))

    def _frames(self, advance: Callable[[float], object]) -> Iterator[Image.Image]:
        yield self._picture()
        for time in self.times:
            if not getattr(self.model, "running", True):
                return
            advance(time)
            self._scene.update()
            yield self._picture()

    def _picture(self) -> Image.Image:
        return Image.fromarray(self._blitter.pixels()).convert("RGB")


def save_video(model: Model, path: str | os.PathLike[str], until: float | None = None, **options: Any) -> None:
    """Run a model, by default to its horizon, and film it. The options are frames, color_by, zoom and title."""
    end = max(model.horizon, model.time) if until is None else until
    film = Film(model, Path(path).suffix.lower(), model.time, end, **options)
    output = WholeFile(path)
    filmed = film.record(model.run_until)
    with output.open() as file:
        file.write(filmed)


def _frame_times(model: Any, start: float, end: float, frames: int) -> list[float]:
    times = [snapped(time) for time in np.linspace(start, end, frames + 1)[1:-1].tolist()]
    if not isinstance(model, Model) or isinstance(model.schedule, Rounds) or type(model).step is not Model.step:
        stride = max(math.ceil((end - start) / frames), 1)  # nothing happens between whole times
        times = list(range(math.floor(start) + stride, math.ceil(end), stride))
    return [*times, end] if end > start else []


def _gif(frames: Iterator[Image.Image]) -> bytes:
    first, *rest = (frame.quantize(method=Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE) for frame in frames)
    durations = [1000 // FRAMES_A_SECOND] * len(rest) + [int(1000 * _LAST_FRAME_SECONDS)]
    file = io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0, optimize=False)
    return file.getvalue()


def _mp4(frames: Iterator[Image.Image]) -> bytes:
    first = next(frames)
    source = f"-f rawvideo -pix_fmt rgb24 -s {first.width}x{first.height} -r {FRAMES_A_SECOND} -i -"
    with tempfile.TemporaryDirectory() as folder:
        film, log = Path(folder, "film.mp4"), Path(folder, "log")
        command = ["ffmpeg", *f"-v error {source} -pix_fmt yuv420p -movflags +faststart".split(), str(film)]
        # If ffmpeg gives up, its own message says more than the broken pipe would.
        with (
            contextlib.suppress(BrokenPipeError),
            log.open("wb") as errors,
            subprocess.Popen(command, stdin=subprocess.PIPE, stderr=errors) as ffmpeg,
        ):
            assert ffmpeg.stdin is not None
            for frame in itertools.chain([first], frames):
                ffmpeg.stdin.write(frame.tobytes())
        if ffmpeg.wait() or not film.exists():
            raise InputError(f"ffmpeg failed: {' '.join(log.read_text(errors='replace').split())[:300]}")
        return film.read_bytes()


_ENCODERS = {".gif": _gif, ".mp4": _mp4}
