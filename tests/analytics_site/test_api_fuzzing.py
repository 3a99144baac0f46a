"""schemathesis against both APIs.

For a longer search: FUZZ_EXAMPLES=300 FUZZ_SEED=2 ./run test -k api_fuzzing
"""

import json
import os
import subprocess
import sys

import pytest

from tests.support.stocked_site import stocked_site

pytestmark = pytest.mark.own_servers

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "8"))
# Most requests name things that exist, or they would all end at 401 or 404.
CONFIG = """
[dictionaries]
names.values = ["one"]
tables.values = ["page", "event", "series", "heat_map", "slowest", "missing", "left_out"]
steps.values = [1]
periods.values = ["all", "month"]

[parameters]
"path.site" = "default"
"path.board" = "one"
"path.name" = { dictionary = "tables", probability = 0.9 }
"query.name" = { dictionary = "names", probability = 0.8 }
"query.player" = { dictionary = "names", probability = 0.8 }
"query.q" = { dictionary = "names", probability = 0.5 }
"query.step" = { dictionary = "steps", probability = 0.7 }
"query.id" = { dictionary = "names", probability = 0.5 }
"query.period" = { dictionary = "periods", probability = 0.8 }
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzzed")
    with stocked_site(folder, TALLYBOARD_API_REQUESTS_PER_MINUTE="1000000") as site, site.running():
        yield site


@pytest.mark.parametrize("app", ["analytics", "boards"])
def test_no_request_gets_a_server_error_or_hangs(site, app, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    command = [
        *(sys.executable, "-m", "schemathesis.cli", "run"),
        f"http://127.0.0.1:{site.port}/{app}/api/openapi.json",
        f"--header=Authorization: {site.headers[app]['Authorization']}",
        f"--max-examples={EXAMPLES}",
        f"--seed={os.environ.get('FUZZ_SEED', '1')}",
        f"--phases={'coverage,fuzzing' if 'FUZZ_EXAMPLES' in os.environ else 'fuzzing'}",
        "--checks=not_a_server_error",
        "--request-timeout=30",
        "--max-redirects=0",
        "--generation-database=none",
        "--generation-with-security-parameters=false",
        "--suppress-health-check=all",
        "--report-har-path=requests.har",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120 + 5 * EXAMPLES)
    assert done.returncode == 0, done.stdout + done.stderr + site.log.read_text()
    entries = json.loads((tmp_path / "requests.har").read_text())["log"]["entries"]
    answered = {
        one["request"]["url"].partition("?")[0] for one in entries if one["response"]["status"] == 200
    }
    assert len(answered) >= 10, "Too few routes got past the checks of access and input"
