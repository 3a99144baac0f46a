"""Facts about the standalone site's routes, and about the operations of both APIs."""

import json
from importlib import import_module

from django.test import RequestFactory
from django.urls import URLResolver, resolve


def describe():
    described = {}
    for path, name in _routes(import_module("analytics_site.urls").urlpatterns, "/", ""):
        described.setdefault(f"route {path}", []).extend([f"is named {name}"] if name else [])
    for url in ("/analytics/api/openapi.json", "/boards/api/openapi.json"):
        response = resolve(url, "analytics_site.urls").func(RequestFactory().get(url))
        described |= operations(json.loads(response.content))
    return described


def _routes(patterns, prefix, namespace):
    for one in patterns:
        path = f"{prefix}{one.pattern}"
        if not isinstance(one, URLResolver):
            yield path, one.name and f"{namespace}{one.name}"
        elif one.namespace == "admin":
            yield path, None  # Its pages are for people, and the manual gives no address in it.
        else:
            yield from _routes(
                one.url_patterns, path, namespace + (f"{one.namespace}:" if one.namespace else "")
            )


def operations(document):
    schemas = document["components"]["schemas"]
    return {
        f"operation {method.upper()} {path}": list(dict.fromkeys(_operation(operation, schemas)))
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }


def _operation(operation, schemas):
    for parameter in operation.get("parameters", []):
        name = f"{parameter['in']} {parameter['name']}"
        yield f"takes {name}"
        if parameter.get("required"):
            yield f"requires {name}"
        yield from _input(parameter["schema"], name, schemas)
    for content in operation.get("requestBody", {}).get("content", {}).values():
        yield from _input(content["schema"], "body ", schemas)
    for content in operation["responses"]["200"].get("content", {}).values():
        yield from _output(content["schema"], "returns ", schemas)


def _input(schema, name, schemas):
    for shape in _shapes(schema, schemas):
        if shape.get("default") is not None:
            yield f"{name}={shape['default']!r}"
        yield from (f"{name} may be {choice}" for choice in shape.get("enum", ()))
        for field, inner in shape.get("properties", {}).items():
            yield f"takes {name}.{field}"
            if field in shape.get("required", ()):
                yield f"requires {name}.{field}"
            yield from _input(inner, f"{name}.{field}", schemas)


def _output(schema, prefix, schemas):
    for shape in _shapes(schema, schemas):
        for field, inner in shape.get("properties", {}).items():
            yield f"{prefix}.{field}"
            yield from _output(inner, f"{prefix}.{field}", schemas)


def _shapes(schema, schemas):
    """The schema, and those that it refers to, chooses among or is a collection of."""
    yield schema
    inner = [*schema.get("anyOf", ()), *schema.get("allOf", ())]
    inner += [schema[key] for key in ("items", "additionalProperties") if isinstance(schema.get(key), dict)]
    if "$ref" in schema:
        inner.append(schemas[schema["$ref"].rpartition("/")[2]])
    for one in inner:
        yield from _shapes(one, schemas)
