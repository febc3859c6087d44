"""Makes the README's picture of the voter model's page.

python benchmarks/readme_picture.py
"""

import io
from pathlib import Path

from browsing import Tab, abm_serve, chromium
from PIL import Image

PICTURE = Path(__file__).parents[1] / "docs" / "browser.png"
STEPS = 150

if __name__ == "__main__":
    options = ["--seed", "1", "--set", "size=140", "--set", "prophets=60"]
    with abm_serve("voter", *options) as address, chromium() as browser:
        tab = Tab(browser.new_page(viewport={"width": 1440, "height": 740}, device_scale_factor=1.25)).open(address)
        for _ in range(STEPS):
            tab.step()
        tab.page.mouse.click(900, 30)  # takes the highlight off the button
        tab.page.wait_for_timeout(1500)
        screenshot = Image.open(io.BytesIO(tab.page.screenshot())).convert("RGB")
    screenshot.save(PICTURE, optimize=True)
