"""The widget that carries frames to the browser."""

from __future__ import annotations

import io
import threading
from collections.abc import Callable
from typing import Any

import ipyvue
import numpy as np
import traitlets
from numpy.typing import NDArray
from PIL import Image

_LONGEST_WAIT = 1.0  # seconds; a receipt can be lost while a page reconnects


def encoded(pixels: NDArray[np.uint8], exact: bool) -> tuple[str, bytes]:
    """A media type and a file: PNG, or JPEG, which takes a tenth of the time."""
    image = Image.frombuffer("RGBX", (pixels.shape[1], len(pixels)), pixels, "raw", "RGBX", 0, 1)
    file = io.BytesIO()
    if exact:
        image.convert("RGB").save(file, "png", compress_level=1)
    else:
        image.save(file, "jpeg", quality=90, subsampling=0)
    return "image/png" if exact else "image/jpeg", file.getvalue()


class Picture(ipyvue.VueTemplate):
    """An image that says how many pixels wide it is, and which frame it has shown."""

    template_file = (__file__, "picture.vue")
    description = traitlets.Unicode().tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        super().__init__(**traits)
        self.width = 0
        self.on_resize: Callable[[], None] = lambda: None
        self._sent = self._shown = 0
        self._receipt = threading.Condition()

    def vue_resized(self, width: int) -> None:
        self.width = int(width)
        self.on_resize()

    def vue_shown(self, number: int) -> None:
        with self._receipt:
            self._shown = int(number)
            self._receipt.notify_all()

    def show(self, pixels: NDArray[np.uint8], moving: bool) -> None:
        """Send a frame. One of a moving picture waits for the browser, so that frames never pile up."""
        media_type, file = encoded(pixels, exact=not moving)
        if moving:
            with self._receipt:
                self._receipt.wait_for(lambda: self._sent - self._shown <= 1, _LONGEST_WAIT)
        self._sent += 1
        self.send({"method": "show", "args": [self._sent, media_type]}, [file])
