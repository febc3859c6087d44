"""`abm serve`: the gallery, or one model, live in the browser."""

import contextlib
import importlib.util
import threading
import warnings
from typing import Annotated, Any

import typer

from abm.cli import options
from abm.cli.console import stderr, stdout
from abm.cli.failures import explained_failures
from abm.errors import InputError
from abm.extras import install_command
from abm.loading import load_model, shipped_models

_BROWSER_MODULES = ("solara", "uvicorn", "starlette", "altair")


def serve_models(
    model: Annotated[
        str | None,
        typer.Argument(metavar="[MODEL]", help="A name from `abm list`, or FILE.py:Class. By default, the gallery."),
    ] = None,
    settings: options.Settings = None,
    seed: options.Seed = None,
    engine: options.Engine = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="By default 8765, or a free one if that is taken.")
    ] = None,
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open a browser.")] = False,
    traceback: options.Traceback = False,
) -> None:
    """Play models in the browser."""
    with explained_failures(traceback):
        texts = options.split_settings(settings)
        if model is None and (texts or seed is not None):
            raise InputError("--set and --seed need a model, as in: abm serve voter --seed 1")
        if not all(importlib.util.find_spec(name) for name in _BROWSER_MODULES):
            raise InputError(f"the browser's packages are not installed. Run: {install_command('viz')}")
        cls = None if model is None else _checked_model(model, texts, seed)

        warnings.filterwarnings("ignore", ".*ComponentsView: `use_state`")  # Solara's remark on Mesa 3.3's code
        from abm.visualizations.browser import server, site

        engine_name: Any = engine.value if engine else None
        if cls is None:
            routes = site.gallery_routes(engine_name)
        else:
            texts |= {} if seed is None else {"seed": str(seed)}
            name = model if model in shipped_models() else cls.__name__
            routes = [site.model_route(cls, texts, engine_name, name)]
        with server.listen(host, port) as listener, contextlib.suppress(KeyboardInterrupt):
            if not server.is_local(listener.getsockname()[0]):
                stderr.print(f"Warning: there is no login, so anyone who can reach {host} can run code as you.")
            server.serve(routes, listener, lambda: _announce(server.address_of(listener), not no_open))


def _checked_model(model: str, texts: dict[str, str], seed: int | None) -> type:
    """The class, once its options are known to be good, so that a slip shows here rather than on a page."""
    from abm.running import Constructor, parse_parameters

    cls = load_model(model)
    parse_parameters(cls, texts)
    if seed is not None and seed < 0:
        raise InputError(f"the seed must be a whole number from 0 up, not {seed}")
    if seed is not None and Constructor(cls).seed_keyword is None:
        raise InputError(f"{cls.__name__} cannot be seeded; its __init__ takes no rng")
    return cls


def _announce(address: str, open_browser: bool) -> None:
    stdout.print(f"Serving at {address} (Ctrl-C stops it)", soft_wrap=True)
    if open_browser:
        import webbrowser

        # On a thread, because a browser that runs in the terminal returns only when it is closed.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
