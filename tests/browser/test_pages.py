"""Pages in a real browser, which can reach no other host. One module, so that its tests share a server."""

import http.client
import io
import os
import re
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import pytest
from browsing import PATIENCE, Tab, abm_serve, chromium, find_chromium, server
from playwright.sync_api import expect

import abm
from abm.models import SHIPPED
from abm.running import Run, parameters_of
from abm.tables.writing import csv_bytes
from abm.visualizations.browser.controls import slider_span
from abm.visualizations.browser.presentations import presentation_of

TOWN = f"{Path(__file__).parents[2] / 'examples' / 'town.py'}:Town"
MARKUP = "<img src=x onerror=console.error(1)>{{ 6 * 7 }}"
# A checksum of the first picture, and its count of pixels in each colour that is not a grey.
LOOK = """() => {
    const image = document.querySelector('.abm-picture');
    if (!image?.complete || !image.naturalWidth) return null;
    const pen = new OffscreenCanvas(image.naturalWidth, image.naturalHeight).getContext('2d');
    pen.drawImage(image, 0, 0);
    let sum = 0;
    const colors = {};
    for (const pixel of new Uint32Array(pen.getImageData(0, 0, pen.canvas.width, pen.canvas.height).data.buffer)) {
        sum = (Math.imul(sum, 31) + pixel) | 0;
        if ((pixel & 0xffff) !== (pixel >> 8 & 0xffff)) colors[pixel] = (colors[pixel] || 0) + 1;
    }
    return {sum, colors};
}"""
MAGENTA = str(0xFFFF00FF)

expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    if find_chromium() is None and not os.environ.get("ABM_REQUIRE_BROWSER"):
        pytest.skip("there is no Chromium on PATH; install it, or set ABM_CHROMIUM to its path")
    with chromium() as browser:
        yield browser.new_context(viewport={"width": 1400, "height": 900})


@pytest.fixture(scope="module")
def address(browser):
    with server(str(Path(__file__).with_name("served.py"))) as address:
        yield address


@pytest.fixture
def new_tab(browser):
    """Opens tabs, and fails the test if one logs an error or asks for anything from another host."""
    complaints, pages = [], []

    def requested(request):
        if not re.match(r"(blob:)?http://127\.0\.0\.1:|data:", request.url):
            complaints.append(request.url)

    def new_tab():
        pages.append(page := browser.new_page())
        page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("request", requested)
        return Tab(page)

    yield new_tab
    seen = list(complaints)
    for page in pages:
        page.goto("about:blank")  # which tells the server, as merely closing does not
        page.close()
    assert seen == []


def picture(tab, condition="true"):
    """The first picture, once it meets this condition on `sum` and `colors`."""
    check = f"() => {{ const look = ({LOOK})(); return look && (({{sum, colors}}) => {condition})(look) && look; }}"
    return tab.page.wait_for_function(check, polling=50).json_value()


def changed_by(tab, action):
    before = picture(tab)["sum"]
    action()
    return picture(tab, f"sum != {before}")


def restarted(tab, action):
    """Do something that restarts a model that has moved on."""
    changed_by(tab, action)
    tab.wait_for_time("== 0")


def stepped(tab, steps):
    return [changed_by(tab, tab.step) for _ in range(steps)][-1]


def download(tab, name):
    with tab.page.expect_download() as started:
        tab.button(f"{name}.csv").click()
    return Path(started.value.path()).read_bytes()


def a_change(cls):
    """Another value for the model's first number."""
    if cls is abm.load_model("celestial"):
        return "softening", 0.01  # its first is only a bound on the step
    if cls is abm.load_model("schelling"):
        return "min_same", 5  # half its size would not hold its households
    name, parameter = next(item for item in parameters_of(cls).items() if slider_span(item[1]))
    return name, parameter.default // 2 or 2 if isinstance(parameter.default, int) else parameter.default * 4


def after_two_steps(cls, parameters):
    step_time = presentation_of(cls).step_time
    run = Run(cls, parameters, seed=7, engine="python", every=step_time)
    run.run(2 * step_time)
    return csv_bytes(run.table().reset_index())


def check_page(tab, cls):
    assert sum(picture(tab)["colors"].values()) > 50
    assert tab.page.locator(".abm-picture").count() == 2
    assert tab.page.locator(".abm-control[data-name]").count() == len(parameters_of(cls)) + 1
    assert tab.field("seed").input_value().isdigit()

    stepped(tab, 1)
    restarted(tab, lambda: tab.type("seed", 7))
    first = stepped(tab, 1)
    restarted(tab, tab.button("Reset").click)
    assert stepped(tab, 1) == first

    name, value = a_change(cls)
    restarted(tab, lambda: tab.type(name, value))
    stepped(tab, 2)
    assert download(tab, "reporters") == after_two_steps(cls, {name: value}) != after_two_steps(cls, {})
    expect(tab.page.locator(".abm-failure, .abm-message")).to_have_count(0)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_model_steps_replays_and_takes_a_parameter(new_tab, address, name):
    check_page(new_tab().open(f"{address}/{name}"), abm.load_model(name))


def test_the_command_serves_a_users_model(new_tab):
    with abm_serve(TOWN, "--seed", "3") as address:
        assert urlsplit(address).hostname == "127.0.0.1"
        tab = new_tab().open(address)
        expect(tab.field("seed")).to_have_value("3")
        check_page(tab, abm.load_model(TOWN))
        expect(tab.page.locator(".abm-status")).to_contain_text("compiled")

        by_class = changed_by(tab, lambda: tab.choose(tab.page.locator(".abm-toolbar .v-select"), "agent_class"))
        common, rare = sorted(by_class["colors"].values(), reverse=True)[:2]
        assert rare / (common + rare) == pytest.approx(50 / 50**2, rel=0.3)
        agents = pd.read_csv(io.BytesIO(download(tab, "agents")))
        assert agents["agent_class"].value_counts().to_dict() == {"Voter": 2450, "Stubborn": 50}
        tab.page.goto("about:blank")


def test_the_gallery_leads_to_each_model_and_back(new_tab, address):
    tab = new_tab()
    tab.page.goto(address)
    expect(tab.page.locator(".abm-gallery .v-card__title")).to_have_text(list(SHIPPED))
    expect(tab.page.locator("img.abm-thumbnail")).to_have_count(len(SHIPPED))
    tab.page.get_by_text("voter", exact=True).click()
    tab.wait_for_pictures()
    tab.button("All models").click()
    expect(tab.page.locator(".abm-gallery")).to_be_visible()


def test_a_tab_plays_and_pauses_while_another_stands_still(new_tab, address):
    other, tab = (new_tab().open(f"{address}/town") for _ in range(2))
    curves = tab.page.locator(".abm-picture").nth(1)
    before = curves.get_attribute("src")
    tab.set_speed(1)
    tab.button("Play").click()
    tab.wait_for_time("> 5")
    expect(curves).not_to_have_attribute("src", before)
    tab.button("Pause").click()
    expect(tab.button("Step")).to_be_enabled()
    times = pd.read_csv(io.BytesIO(download(tab, "reporters")))["time"]
    tab.step()
    assert list(times) == list(range(len(times)))
    tab.wait_for_time(f"== {len(times)}")
    assert other.time == 0


def test_a_bad_value_gets_a_message_beside_its_control_and_leaves_the_model(new_tab, address):
    tab = new_tab().open(f"{address}/voter")
    tab.step()
    for name, text, message in [
        ("size", "0", "size must be from 1 to 20000, not 0"),
        ("seed", "soon", "'soon'"),
        ("prophets", "20000", "at most the 10000 nodes"),
    ]:
        good = tab.field(name).input_value()
        tab.type(name, text)
        expect(tab.control(name).get_by_role("alert")).to_contain_text(message)
        assert tab.time == 1
        tab.button("Reset").click()
        expect(tab.field(name)).to_have_value(good)
        expect(tab.page.locator(".abm-message")).to_have_count(0)
        tab.wait_for_time("== 0")
        tab.step()

    restarted(tab, lambda: tab.choose(tab.control("network"), "karate club"))
    assert len(pd.read_csv(io.BytesIO(download(tab, "agents")))) == 34


def test_a_models_own_scene_text_end_and_error(new_tab, address):
    tab = new_tab().open(f"{address}/own")
    unit = picture(tab)["colors"][MAGENTA]
    assert stepped(tab, 1)["colors"][MAGENTA] == pytest.approx(2 * unit, rel=0.05)
    restarted(tab, lambda: tab.control("height").locator(".v-slider").click())
    assert picture(tab)["colors"][MAGENTA] == pytest.approx(2.5 * unit, rel=0.08)

    expect(tab.page.locator(".abm-caption")).to_contain_text(MARKUP)
    expect(tab.control("height").locator(".abm-help")).to_have_text(MARKUP)
    tab.choose(tab.control("mood"), MARKUP)
    expect(tab.control("mood")).to_contain_text(MARKUP)
    tab.choose(tab.control("mood"), "=1+1")
    tab.button("Play").click()
    expect(tab.page.locator(".abm-status")).to_contain_text("The run is over")
    expect(tab.button("Play")).to_be_disabled()
    assert download(tab, "reporters").split()[1:] == [b"0.0,'=1+1", b"1.0,'=1+1", b"2.0,'=1+1"]

    tab.button("records.csv").click()
    expect(tab.page.locator(".abm-toolbar").get_by_role("alert")).to_have_text("there are none")

    tab.control("fails").locator(".v-input--selection-controls__input").click()
    tab.button("Step").click()
    expect(tab.page.locator(".abm-failure")).to_contain_text(f"RuntimeError: {MARKUP}")
    expect(tab.page.locator(".abm-failure")).to_contain_text("served.py")
    tab.button("Reset").click()
    expect(tab.page.locator(".abm-failure")).to_have_count(0)


def test_pause_leaves_a_step_that_would_take_minutes(new_tab, address):
    tab = new_tab().open(f"{address}/crowd")
    tab.button("Play").click()
    expect(tab.page.locator(".abm-status")).to_contain_text("interpreted")
    tab.button("Pause").click()
    assert 0 < pd.read_csv(io.BytesIO(download(tab, "agents")))["turns"].mean() < 1


def test_a_plain_mesa_model_has_its_grid_and_curves(new_tab, address):
    tab = new_tab().open(f"{address}/plain")
    assert sum(stepped(tab, 1)["colors"].values()) > 5000
    assert tab.page.locator(".abm-picture").count() == 2


def test_mesas_components_follow_the_model_on_our_page(new_tab, address):
    tab = new_tab().open(f"{address}/mixed")
    plot = tab.page.locator(".abm-figures img:not(.abm-picture)")
    before = plot.get_attribute("src")
    tab.step()
    expect(plot).not_to_have_attribute("src", before)


def test_a_stock_solaraviz_page_takes_an_abm_model_and_our_components(new_tab, address):
    def summary(size, time):
        model = abm.load_model(TOWN)(size=size, rng=1, engine="python")
        model.run_for(time)
        return f"side {size}, time {time}, share {model.share():.4f}"

    tab = new_tab().open(f"{address}/stock")
    shown = tab.page.locator(".summary")
    expect(shown).to_have_text(summary(20, 0))
    changed_by(tab, tab.button("Step").click)
    expect(shown).to_have_text(summary(20, 1))
    changed_by(tab, tab.button("Reset").click)
    expect(shown).to_have_text(summary(20, 0))

    tab.page.locator(".v-input__slider", has_text="side").get_by_role("slider").press("ArrowRight")
    tab.button("Reset").click()
    expect(shown).to_have_text(summary(21, 0))
    tab.button("Step").click()
    expect(shown).to_have_text(summary(21, 1))


@pytest.mark.parametrize(
    ("headers", "status"),
    [({}, 200), ({"Origin": "http://elsewhere.test"}, 403), ({"Host": "elsewhere.test"}, 403)],
)
def test_the_server_answers_only_its_own_pages(address, headers, status):
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    connection.request("GET", "/", headers=headers)
    assert connection.getresponse().status == status
    connection.close()


def test_another_sites_page_gets_no_websocket(address):
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    headers = upgrade | {"Sec-WebSocket-Key": "A" * 22 + "==", "Origin": "http://elsewhere.test"}
    connection.request("GET", "/jupyter/api/kernels/one/channels?session_id=one", headers=headers)
    assert connection.getresponse().status == 403
    connection.close()
