"""bitmapist's cost for one pageview: seconds on the clock, and of CPU."""

import json
import sys
from random import Random

import bitmapist

from benchmarks.harness import Stopwatch


def main(port: int, count: int) -> None:
    bitmapist.setup_redis("default", "127.0.0.1", port, db=1)
    stopwatch, rng = Stopwatch(bitmapist.get_redis()), Random(0)
    users = [rng.randrange(100_000) for _ in range(count)]
    with stopwatch.round(count):
        for user in users:
            bitmapist.mark_event("active", user)
    print(json.dumps([*stopwatch.elapsed, *stopwatch.cpu]))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
