"""The synthetic site `docs`: days from Plausible, then days from an access log, then days of its own."""

from visits.store.sites import Site
from visits.upkeep.periodic import look_after

from tests.release2 import RELEASE
from tests.release2.vocabulary import import_plausible
from tests.releases.generator.staging import configured, let_visits_end
from tests.releases.scene import AGENTS
from tests.releases.vocabulary import at, command, import_log
from tests.support.plausible import export_zip
from visits.tracking import flush, record_visit, track


def fill(clock):
    clock.move_to(at("12-20 12:00"))
    command("add_site", "docs", "--host", "docs.example", "--time-zone", "Asia/Kolkata")
    export_zip(RELEASE.data / "plausible.zip")
    import_plausible("--site", "docs")

    lines = [line for number in range(24) for line in _log_lines(number)]
    first = [*lines[:-8], lines[0], "not a line of a log"]
    (RELEASE.data / "access.log").write_text("\n".join([*first, ""]))
    (RELEASE.data / "access-grown.log").write_text("\n".join([*first, *lines[-8:], ""]))
    assert import_log("access.log", "docs")["counted"]

    for moment in ("12-01 09:00", "12-18 09:00"):
        for user in (101, 102, 103):
            record_visit(user_id=user, when=at(moment), path=f"/guide-{user % 2}", site="docs")
            track("search", user_id=user, when=at(moment), site="docs", words=user % 4)
    flush()
    # The first of those days loses its users, though it keeps its visits and events.
    with configured(KEEP_DAYS={"users": 17}):
        look_after(Site.open("docs"))
    let_visits_end()


def _log_lines(number):
    """Yield a page and its styles. Of the six readers, one is a bot and two behave like bots."""
    reader, path = number % 6, ["/", "/guide-0", "/guide-1", "/moved", "/guide-1"][number // 2 % 5]
    when = f"{15 + number // 12}/Dec/2025:{8 + number % 12:02}:05:00 +0530"
    referrer = "-" if reader == 3 else f"https://{['docs', 'forum'][number % 2]}.example/"
    agent = AGENTS["bot" if reader == 5 else "firefox"]
    for asked in [path, *{3: [], 4: ["/robots.txt", "/style.css"]}.get(reader, ["/style.css"])]:
        status = 404 if asked == "/moved" else 500 if number == 7 else 200
        request = f'"GET {asked} HTTP/1.1" {status} 512 "{referrer}" "{agent}"'
        yield f"198.51.100.{reader} - - [{when}] {request}"
