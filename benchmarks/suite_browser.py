"""The voter's page in headless Chromium, curves showing: frames that are painted, and the wait after Pause."""

import statistics
from collections.abc import Iterator

from browsing import Tab, abm_serve, chromium
from timing import Result, shown

SECONDS, PAUSES = 5, 5
REQUIRED_RATES = {100: 20, 1000: 10}
LONGEST_PAUSE = 0.3

# A frame counts if it has loaded by a refresh of the screen, and is not the one counted at the last refresh.
FRAMES_A_SECOND = """seconds => new Promise(resolve => {
    const pictures = [...document.querySelectorAll('.abm-picture')];
    const fresh = pictures.map(() => false), counts = pictures.map(() => 0), start = performance.now();
    pictures.forEach((picture, i) => picture.addEventListener('load', () => { fresh[i] = true; }));
    function refresh(now) {
        fresh.forEach((isFresh, i) => { counts[i] += isFresh; fresh[i] = false; });
        if (now - start < 1000 * seconds) requestAnimationFrame(refresh);
        else resolve(counts.map(count => 1000 * count / (now - start)));
    }
    requestAnimationFrame(refresh);
})"""

# From the click until the button reads Play, the clock has moved for the last time, and the last picture is in.
PAUSE_SECONDS = """() => new Promise(resolve => {
    const start = performance.now();
    let answered = start;
    const observer = new MutationObserver(() => { answered = performance.now(); });
    for (const part of document.querySelectorAll('.abm-clock, .abm-buttons .v-btn__content'))
        observer.observe(part, {subtree: true, characterData: true, childList: true});
    for (const picture of document.querySelectorAll('.abm-picture'))
        picture.addEventListener('load', () => { answered = performance.now(); });
    document.querySelector('.abm-buttons button').click();
    setTimeout(() => { observer.disconnect(); resolve((answered - start) / 1000); }, 1200);
})"""


def results() -> Iterator[Result]:
    with abm_serve("voter", "--seed", "1") as address, chromium() as browser:
        tab = Tab(browser.new_page(viewport={"width": 1440, "height": 860})).open(address)
        tab.set_speed(2)  # to 60 a second, the most at which a frame is one step
        for side, required in REQUIRED_RATES.items():
            tab.type("size", side)
            tab.wait_for_time("== 0")
            tab.button("Play").click()
            tab.wait_for_time("> 0")
            rate, curves = tab.page.evaluate(FRAMES_A_SECOND, SECONDS)
            figure = f"{rate:.0f} frames/s (curves {curves:.0f})"
            yield Result(f"browser, {side}x{side}", shown(1 / rate), "", figure, f"{required}", rate >= required)

            waits = []
            for _ in range(PAUSES):
                waits.append(tab.page.evaluate(PAUSE_SECONDS))
                paused_at = tab.time
                tab.button("Play").click()
                tab.wait_for_time(f"> {paused_at + 5}")
            tab.button("Pause").click()
            worst, usual = max(waits), statistics.median(waits)
            met = worst <= LONGEST_PAUSE
            yield Result("  Pause, to the last frame", shown(usual), "", f"{shown(worst)} at worst", "0.3 s", met)
