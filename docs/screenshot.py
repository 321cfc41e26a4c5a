"""Makes docs/console.png from the demo, with the Chromium on PATH: python -m docs.screenshot"""

import re
from pathlib import Path

from benchmarks.service import running_stash
from tests.support.browser import chromium

PICTURE = Path(__file__).with_name("console.png")


def main():
    with running_stash() as stash, chromium() as browser:
        superseded_fact = re.search(r"http\S+", stash.cli("demo", check=True).stdout)[0]
        page = browser.new_page(viewport={"width": 1200, "height": 765}, device_scale_factor=1.25)
        page.goto(superseded_fact)
        page.locator(".timeline .is-current a").click()
        page.mouse.move(0, 0)
        page.screenshot(path=PICTURE)
    print(f"{PICTURE}: {PICTURE.stat().st_size // 1000} KB")


if __name__ == "__main__":
    main()
