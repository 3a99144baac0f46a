"""Runs the benchmarks and prints one Markdown table. Each is a module with `run(context)`.

One that reads stocked stores lists them in `STOCKS`.
"""

import argparse
import os
import platform
import shutil
import tempfile
from importlib import import_module
from pathlib import Path
from types import ModuleType

import django
from django.core.management import call_command

from benchmarks.harness import Context
from benchmarks.stores import stocked
from tests.support.redis_servers import RedisServer

NAMES = (
    "requests",
    "agents",
    "throughput",
    "endpoint",
    "logs",
    "dashboard",
    "year",
    "one_more_hit",
    "quiet_site",
    "memory",
    "footprint",
    "growth",
    "events",
    "exports",
    "sizing",
    "sizes",
    "audiences",
    "boards",
    "live_boards",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; by default all")
    parser.add_argument(
        "--scale", type=float, default=1, help="a share of the stated sizes, for a quick trial"
    )
    parser.add_argument(
        "--stock", type=Path, metavar="FOLDER", help="keep the stocked stores here, and use those that it has"
    )
    parser.add_argument("--stock-only", action="store_true", help="fill that folder, and time nothing")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"there is no benchmark {unknown.pop()!r}")
    if options.stock_only and not options.stock:
        parser.error("--stock-only needs --stock")

    with RedisServer() as redis, tempfile.TemporaryDirectory() as folder:
        _set_up_django(redis.url, folder)
        stock_folder = (options.stock or Path(folder, "stock")).resolve()
        stock_folder.mkdir(parents=True, exist_ok=True)
        context = Context(redis.port, Path(folder), options.scale, stock_folder)
        benchmarks = [import_module(f"benchmarks.{name}") for name in options.names or NAMES]
        for benchmark in benchmarks:
            for stock in getattr(benchmark, "STOCKS", ()):
                stocked(context, stock)
        if not options.stock_only:
            _print_table(benchmarks, context, redis)


def _print_table(benchmarks: list[ModuleType], context: Context, redis: RedisServer) -> None:
    from visits.history.catalogue import MODELS  # Django must be set up first.

    versions = f"Python {platform.python_version()}, Django {django.__version__}"
    print(f"{os.cpu_count()} cores, {versions}, Redis {redis.client.info()['redis_version']}\n")
    print("| Work | Tallyboard | Beside | Ratio | Target |\n|---|---|---|---|---|")
    for benchmark in benchmarks:
        redis.flush()
        for model in MODELS:
            model._default_manager.all().delete()
        shutil.rmtree(context.folder / "history", ignore_errors=True)
        for result in benchmark.run(context):
            print(f"| {' | '.join(result.cells())} |", flush=True)


def _set_up_django(redis_url: str, folder: str) -> None:
    # Nothing may reach the data of whoever runs this.
    for name in list(os.environ):
        if name.startswith(("TALLYBOARD_", "CACHE_URL", "DATABASE_URL", "DEBUG")):
            del os.environ[name]
    os.environ.update(
        DJANGO_SETTINGS_MODULE="analytics_site.settings", REDIS_URL=redis_url, TALLYBOARD_DATA_DIR=folder
    )
    django.setup()
    call_command("migrate", verbosity=0)


if __name__ == "__main__":
    main()
