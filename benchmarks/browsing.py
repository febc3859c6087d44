"""Starting `abm serve` and working its pages in headless Chromium: for the benchmarks, tests and README's picture."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import IO

from playwright.sync_api import Browser, Locator, Page, sync_playwright

PATIENCE = 90_000  # milliseconds, enough to compile on a busy machine
_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
_FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update "
    "--disable-sync"
)


def find_chromium() -> str | None:
    return os.environ.get("ABM_CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    """A browser that can find no host but this machine."""
    if (path := find_chromium()) is None:
        raise RuntimeError("there is no Chromium on PATH; install it, or set ABM_CHROMIUM")
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=[*_FLAGS.split(), offline])
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def server(*arguments: str, errors: IO[str] | None = None) -> Iterator[str]:
    """The address of a Python process that, given these arguments, prints one."""
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, stderr=errors, text=True) as process:
        try:
            assert process.stdout is not None
            if not (address := re.search(r"http://\S+", process.stdout.readline())):
                raise RuntimeError("the server did not start")
            yield address[0]
        finally:
            process.kill()


def abm_serve(*arguments: str) -> AbstractContextManager[str]:
    return server("-m", "abm", "serve", "--no-open", "--port", "0", *arguments)


class Tab:
    """A model's page. Each action waits for its effect."""

    def __init__(self, page: Page) -> None:
        self.page = page
        page.set_default_timeout(PATIENCE)

    def open(self, address: str) -> "Tab":
        self.page.goto(address)
        self.wait_for_pictures()
        return self

    def wait_for_pictures(self) -> None:
        self.page.wait_for_function(
            """() => {
                const pictures = [...document.querySelectorAll('.abm-picture')];
                const isSharp = image => Math.abs(image.naturalWidth - image.clientWidth * devicePixelRatio) < 3;
                return pictures.length && pictures.every(isSharp);
            }"""
        )

    def button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=re.compile(rf"(^|\W){name}$", re.IGNORECASE))

    def control(self, name: str) -> Locator:
        return self.page.locator(f'.abm-control[data-name="{name}"]')

    def field(self, name: str) -> Locator:
        return self.control(name).locator(".v-text-field input[type=text]")

    def type(self, name: str, text: object) -> None:
        self.field(name).fill(str(text))
        self.field(name).press("Enter")

    def choose(self, select: Locator, item: str) -> None:
        select.locator(".v-input__slot").click()
        self.page.locator(".menuable__content__active").get_by_text(item, exact=True).click()

    def set_speed(self, notches_up: int) -> None:
        label = self.page.locator(".abm-speed > span")
        for _ in range(notches_up):
            before = label.inner_text()
            self.page.locator(".abm-speed [role=slider]").press("ArrowRight")
            label.filter(has_not_text=before).wait_for()

    @property
    def time(self) -> float:
        return float(self.page.locator(".abm-clock").inner_text().split()[1].replace(",", ""))

    def wait_for_time(self, condition: str) -> None:
        """Wait until the clock is, say, "> 5"."""
        clock = "Number(document.querySelector('.abm-clock')?.innerText.split(' ')[1]?.replaceAll(',', ''))"
        self.page.wait_for_function(f"() => {clock} {condition}")

    def step(self) -> None:
        before = self.time
        self.button("Step").click()
        self.wait_for_time(f"> {before}")
