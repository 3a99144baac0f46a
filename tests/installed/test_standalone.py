import os
import re
import zipfile

import pytest

from tests.installed.visitor import serving
from tests.support.redis_servers import free_port

pytestmark = pytest.mark.installs


@pytest.mark.parametrize("installed", ["from_wheel", "from_git"])
def test_the_installed_command_serves_the_demo(request, installed, tmp_path):
    address = f"127.0.0.1:{free_port()}"
    command = [request.getfixturevalue(installed) / "tallyboard", "serve", "--demo", "--bind", address]
    environment = {"PATH": os.environ["PATH"], "TALLYBOARD_DATA_DIR": str(tmp_path / "data")}
    with serving(command, f"http://{address}/", tmp_path, environment) as visitor:
        visitor.sign_in(re.search(r"with the password (\S+)", (tmp_path / "output.log").read_text())[1])
        assert "Hacker News" in visitor.open("analytics/?site=demo").text
        boards, board_files = visitor.crawl("boards/")
        assert "/boards/demo-arcade/player/" in boards
        files = board_files | visitor.crawl("analytics/")[1]
        assert "/static/tallyboard/vendor/chart.umd.min.js" in files
        assert [file for file in files if not visitor.open(file).ok] == []


def test_no_template_or_static_file_can_shadow_a_hosts(wheel):
    with zipfile.ZipFile(wheel) as archive:
        paths = [name.split("/") for name in archive.namelist() if ".dist-info/" not in name]
    assert {path[0] for path in paths} == {"analytics_site", "leaderboard", "tallyboard", "visits"}
    shared = [path for path in paths if path[1] in ("templates", "static")]
    assert shared
    assert [path for path in shared if path[2] != path[0]] == []
