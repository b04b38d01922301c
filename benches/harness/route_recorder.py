"""A pytest plugin that records a Django or Flask suite's routes, and where its requests go.

It is loaded by the suite's own interpreter, so it imports nothing from the harness. It writes
`routes.json` into the current folder. A handler is `path:name`; those from elsewhere are left out.

  routes     `[method, path, handler]` for each route of each application that got a request
  requests   `[test, handler or null, each path:line on the stack, whether it follows a redirect]`
"""

import inspect
import json
import os
import re
import sys
import traceback
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

ROOT = f"{Path.cwd()}/"
METHODS = ("get", "post", "put", "patch", "delete")
FOLLOWERS = ("_handle_redirects", "assertRedirects", "resolve_redirect")

routes: set[tuple[str, str, str | None]] = set()
requests: list[tuple[str, str | None, list[str], bool]] = []
resolvers: set[Any] = set()


def identify(code: Any) -> str | None:
    code = inspect.unwrap(code)
    code = code if inspect.isroutine(code) or inspect.isclass(code) else type(code)
    file = getattr(sys.modules[code.__module__], "__file__", "")
    # The REST framework's `api_view` makes a class, and gives it the function's plain name.
    name = code.__qualname__.replace(".<locals>", "").replace("WrappedAPIView", code.__name__)
    return f"{file.removeprefix(ROOT)}:{name}" if file.startswith(ROOT) else None


def record(handler: str | None) -> None:
    test = re.sub(r"(?s)\[.*| \(\w+\)$", "", os.environ["PYTEST_CURRENT_TEST"])
    frames = traceback.extract_stack()[::-1]
    places = [f"{frame.filename}:{frame.lineno}" for frame in frames]
    stack = [place.removeprefix(ROOT) for place in places if place.startswith(ROOT)]
    requests.append((test, handler, stack, any(frame.name in FOLLOWERS for frame in frames)))


def django_handlers(view: Any) -> dict[str, str | None]:
    """By HTTP method. A class stands for the methods that it inherits from a dependency."""
    owner = getattr(view, "cls", None) or getattr(view, "view_class", None)
    if not owner:
        return {"ANY": identify(view)}
    actions = getattr(view, "actions", {})
    names_methods = actions or owner.__qualname__ == "WrappedAPIView"
    handlers = {}
    for method in METHODS:
        if function := getattr(owner, actions.get(method, method), None):
            own = identify(function)
            handlers[method.upper() if own or names_methods else "ANY"] = own or identify(owner)
    return handlers


def list_django(resolver: Any, prefix: str = "/") -> Iterator[tuple[str, str, str | None]]:
    simplify = import_module("django.contrib.admindocs.views").simplify_regex
    for entry in resolver.url_patterns:
        regex = entry.pattern.regex.pattern
        path = prefix + simplify(regex)[1:].replace("\\", "")
        if hasattr(entry, "url_patterns"):
            yield from list_django(entry, path)
        else:
            rest = "" if regex.endswith(("$", r"\Z")) or "$)" in regex else "<rest>"
            for method, handler in django_handlers(entry.callback).items():
                yield method, path + rest, handler


def watch_django() -> None:
    base = import_module("django.core.handlers.base")
    original = base.BaseHandler.resolve_request

    def resolve_request(self: Any, request: Any) -> Any:
        resolvers.add(base.get_resolver())
        match = original(self, request)
        handlers = django_handlers(match.func)
        record(handlers.get(request.method, handlers.get("ANY")))
        return match

    base.BaseHandler.resolve_request = resolve_request


def watch_flask() -> None:
    flask = import_module("flask")

    def started(app: Any) -> None:
        handlers = {endpoint: identify(view) for endpoint, view in app.view_functions.items()}
        for rule in app.url_map.iter_rules():
            for method in rule.methods - {"HEAD", "OPTIONS"}:
                routes.add((method, rule.rule, handlers.get(rule.endpoint)))
        record(handlers.get(flask.request.endpoint))

    flask.request_started.connect(started, weak=False)


def pytest_collection_finish() -> None:
    (watch_django if "DJANGO_SETTINGS_MODULE" in os.environ else watch_flask)()


def pytest_sessionfinish() -> None:
    routes.update(route for resolver in resolvers for route in list_django(resolver))
    own = sorted(route for route in routes if route[2])
    Path(ROOT, "routes.json").write_text(json.dumps({"routes": own, "requests": requests}))
