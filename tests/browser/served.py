"""One server for the tests: the gallery, users' models, and stock SolaraViz pages."""

import itertools
from pathlib import Path

import solara
from mesa.visualization import Slider, SolaraViz, make_plot_component

import abm
from abm.visualizations.browser import Curves, ModelPage, Space, server, site

Town = abm.load_model(Path(__file__).parents[2] / "examples" / "town.py")
MARKUP = "<img src=x onerror=console.error(1)>{{ 6 * 7 }}"


class Own(abm.Model):
    height: float = abm.param(1.0, min=0, max=5, help=MARKUP)
    mood: str = abm.param("calm", choices=["calm", MARKUP, "=1+1"])
    fails: bool = abm.param(False)

    def step(self):
        if self.fails:
            raise RuntimeError(MARKUP)
        self.running = self.time < 2

    def draw_scene(self, ax):
        ax.bar([0], [self.height + self.time], color="#ff00ff")
        ax.set_ylim(0, 10)

    def records(self):
        raise abm.InputError("there are none")

    @abm.reporter
    def said(self):
        return self.mood


Own.__doc__ = MARKUP


class Slow(abm.Agent):
    turns: int = 0

    def step(self):
        for _ in itertools.repeat(None, 2_000_000):
            pass
        self.turns += 1


class Crowd(abm.Model):
    """A step takes minutes."""

    def setup(self):
        self.space = abm.Grid(100, 100)
        self.space.fill(Slow.create_agents(self, 100**2))
        self.schedule = abm.Sequential(Slow)


@solara.component
def Stock():
    model = solara.use_memo(lambda: Town(size=20, rng=1), [])

    def summary(model):
        return solara.Text(f"side {model.size}, time {model.time:g}, share {model.share():.4f}", classes=["summary"])

    SolaraViz(
        model,
        components=[Space, Curves, make_plot_component("share"), summary],
        model_params={"size": Slider("side", 20, 10, 30, 1), "rng": 1},
    )


def route(path, *arguments, **options):
    @solara.component
    def Page():
        ModelPage(*arguments, **options)

    return solara.Route(path, component=Page)


if __name__ == "__main__":
    routes = [
        *site.gallery_routes("python"),  # to save time; Town runs compiled
        route("own", Own),
        route("crowd", Crowd, engine="python"),
        route("plain", abm.load_model("mesa.examples:Schelling"), {"seed": "1"}),
        route("town", Town, {"size": "30", "seed": "1"}, engine="python"),
        route("mixed", Town, {"size": "30", "seed": "1"}, engine="python", components=[make_plot_component("share")]),
        solara.Route("stock", component=Stock),
    ]
    listener = server.listen("127.0.0.1", 0)
    server.serve(routes, listener, lambda: print(server.address_of(listener), flush=True))
