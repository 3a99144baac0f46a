"""JSON that is short, and can still be read and compared by line."""

import json

_WIDTH = 200


def readable(value, indent=""):
    flat, inner = json.dumps(value, ensure_ascii=False), indent + " "
    if len(flat) <= _WIDTH or not isinstance(value, dict | list):
        return flat
    if isinstance(value, dict):
        items = [f"{readable(name)}: {readable(item, inner)}" for name, item in value.items()]
    else:
        items = [readable(item, inner) for item in value]
    lines = items[:1]
    for item in items[1:]:
        if "\n" in item or "\n" in lines[-1] or len(lines[-1]) + len(item) > _WIDTH:
            lines.append(item)
        else:
            lines[-1] += f", {item}"
    return f"{flat[0]}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{flat[-1]}"
