import csv
import re
from datetime import date
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from redis import ConnectionError

from tests.support.internals import fail_at, open_site, rows_in_sql
from tests.support.keyspace import wipe
from tests.support.plausible import TABLES, export_zip, import_plausible
from tests.support.traffic import at, record
from visits.dimensions import LABELS
from visits.housekeeping.deletion import delete_site
from visits.models import Import
from visits.stats import Stats

pytestmark = pytest.mark.django_db

DAYS = [date(2024, 3, day) for day in (1, 2, 3)]
IMPORTS = "/admin/visits/import/"


@pytest.fixture
def export(tmp_path):
    return lambda tables=TABLES, **options: export_zip(tmp_path / "export.zip", tables, **options)


def visits_by(dimension):
    return {row[0]: row[1] for row in Stats(DAYS[0], DAYS[-1]).table(dimension).rows}


def days_with_list(dimension):
    return {day for day in DAYS if Stats(day, day).table(dimension).rows is not None}


def stored():
    """Return the figures of each imported day, and the rows of each of its lists."""
    days = {day.date: day for day in Stats(DAYS[0], DAYS[-1]).report().days if day.imported}
    return days, {(day, name): Stats(day, day).table(name).rows for day in days for name in LABELS}


def test_values_are_spelt_as_those_of_counted_visits_are(export):
    said = import_plausible(export())
    assert "3 days (1 Mar – 3 Mar 2024), with 1,268 visits and 3,109 pageviews" in said
    assert "Not read" in said
    assert "imported_custom_props" in said
    assert visits_by("source") == {"Google": 1020, "Direct": 138, "newsletter": 50, "blog.example.org": 60}
    assert visits_by("channel") == {"Search": 1020, "Direct": 138, "E-mail": 50, "Referral": 60}
    assert visits_by("referrer")["blog.example.org/links"] == 60
    assert visits_by("utm_campaign") == {"spring, 2024": 50}
    assert visits_by("page") == {"/": 1168, "/café/": 400}
    assert (visits_by("entry_page"), visits_by("exit_page")) == ({"/": 1260}, {"/café/": 350, "/": 68})
    assert visits_by("country") == {"DE": 200, "NA": 4}
    assert visits_by("device") == {"Desktop": 600}
    assert (visits_by("browser"), visits_by("os")) == ({"Firefox": 121, "Edge": 33}, {"Mac OS X": 110})
    assert visits_by("event") == {"Signup": 12}


def test_the_oldest_format_is_read_and_its_missing_columns_give_no_lists(export):
    old = {
        "visitors": TABLES["visitors"],
        "sources": "date,source,utm_medium,utm_campaign,utm_content,utm_term,visitors,visits,visit_duration,"
        "bounces\n2024-03-01,Bing,,,,,5,6,1,1\n",
        "pages": "date,hostname,page,visitors,pageviews,exits,time_on_page\n2024-03-01,a,/,5,9,1,1\n",
    }
    assert "no file of entry_pages" in import_plausible(export(old, name="imported_{}.csv"))
    assert (visits_by("source"), visits_by("page")) == ({"Bing": 6}, {"/": 5})
    assert days_with_list("referrer") == set()
    assert days_with_list("utm_term") == {DAYS[0]}


def test_importing_twice_changes_nothing_and_other_figures_are_named(export):
    import_plausible(export())
    before = stored()
    assert "Left out, as imported before: 3 days" in import_plausible(export())
    changed = TABLES | {"visitors": TABLES["visitors"].replace(",7,9,", ",8,9,")}
    assert "with other figures" in import_plausible(export(changed))
    assert (stored(), Import.objects.count()) == (before, 1)


def test_a_day_that_was_counted_here_is_never_added_to_whichever_came_first(export, time_machine):
    record(1, when=at("2024-03-02 12:00"))
    time_machine.move_to(at("2024-03-03 12:00"))
    said = import_plausible(export())
    assert "counted by Tallyboard itself: 1 day (2 Mar 2024)" in said
    assert "not over yet: 1 day (3 Mar 2024)" in said
    assert list(stored()[0]) == DAYS[:1]
    record(1, when=at("2024-03-01 12:00"))
    assert stored()[0] == {}


def test_an_import_can_be_tried_and_removed(export):
    assert "Would import" in import_plausible(export(), "--dry-run")
    assert not Import.objects.exists()
    number = import_plausible(export()).split()[-1]
    with pytest.raises(CommandError, match=r"no import 999\. Its imports are: \d+ \(export.zip\)"):
        import_plausible("--remove", 999)
    assert "Removed 3 imported days" in import_plausible("--remove", number)
    assert (stored(), rows_in_sql()) == (({}, {}), 0)


def resaved(text, separator=",", spell_day=str, spell_number=str, above=()):
    header, *rows = csv.reader(StringIO(text))
    counts = [at for at, name in enumerate(header) if re.search("visit|view|bounces|entrances|exits", name)]
    for row in rows:
        row[0] = spell_day(date.fromisoformat(row[0]))
        for at_ in counts:
            row[at_] = spell_number(int(row[at_]))
    csv.writer(out := StringIO(), delimiter=separator).writerows(
        [*above, map(str.title, header), *rows[::-1], []]
    )
    return "\ufeff" + out.getvalue()


@pytest.mark.parametrize(
    "style",
    [
        {
            "separator": ";",
            "spell_day": "{:%d.%m.%Y}".format,
            "spell_number": lambda n: f"{n:,}".replace(",", "."),
        },
        {"spell_day": lambda day: f"{day.month}/{day.day}/{day:%y}", "spell_number": "{:,}".format},
        {"spell_day": "{:%d/%m/%Y}".format, "spell_number": "{:.2f}".format, "above": [["My site"], []]},
        {"separator": "\t", "spell_day": "{:%d-%b-%y}".format},
        {"spell_number": lambda n: f"{n:.{len(str(n)) - 1}E}"},
        {"spell_day": "{} 00:00:00".format, "spell_number": lambda n: f"{n:,}".replace(",", "\u202f")},
    ],
)
def test_files_are_read_alike_after_a_spreadsheet_has_saved_them(export, style):
    import_plausible(export())
    clean = stored()
    Import.objects.all().delete()
    tables = {name: resaved(text, **style) for name, text in TABLES.items()}
    import_plausible(export(tables, name="My export\\Imported_{}_20240301_20240303 (1).CSV"))
    assert stored() == clean


def test_an_unpacked_folder_is_read_too(tmp_path):
    for name, text in TABLES.items():
        (tmp_path / f"imported_{name}.csv").write_text(text)
    (tmp_path / "._imported_pages.csv").write_bytes(b"\0\5")
    assert "3 days" in import_plausible(tmp_path)


@pytest.mark.parametrize(
    ("table", "old", "new", "cause"),
    [
        ("visitors", "2024-03-02", "2024-03-01", "Line 3: 2024-03-01 is also on line 2"),
        ("visitors", "2024-03-02", "01/02/2024", "Line 3: .* its day or its month first"),
        ("visitors", "72000", "7.2E+04", "Line 2: visit_duration must be a whole number"),
        ("visitors", ",5,8,80", "", "Line 4: visits is empty"),
        ("pages", "1100", "-1", "imported_pages.*Line 2: visits must be a whole number"),
        ("sources", '"spring, 2024"', "spring, 2024", "Line 5: it has more cells than the header"),
        ("custom_events", "name", "goal", "imported_custom_events.*a column named 'name'"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause_and_nothing_is_written(export, table, old, new, cause):
    with pytest.raises(CommandError, match=cause):
        import_plausible(export(TABLES | {table: TABLES[table].replace(old, new)}))
    assert not Import.objects.exists()


def test_what_is_not_the_export_is_named(export, tmp_path):
    def refusal(path):
        with pytest.raises(CommandError) as error:
            import_plausible(path)
        return str(error.value)

    assert "No such file" in refusal(tmp_path / "none.zip")
    assert "not Plausible's export" in refusal(export({"pages": TABLES["pages"]}))
    assert "Save it as CSV" in refusal(export(name="imported_{}.xlsx"))
    assert "download of Plausible's dashboard" in refusal(
        export({"visitors": "", "countries": ""}, name="{}.csv")
    )
    assert "is also in" in refusal(export(TABLES | {"pages (2)": TABLES["pages"]}))
    whole = export().read_bytes()
    (tmp_path / "export.zip").write_bytes(whole[:-300])
    assert "cut short" in refusal(tmp_path / "export.zip")
    (tmp_path / "export.zip").write_bytes(whole[:80] + b"\xff" * 20 + whole[100:])
    assert "cannot be read" in refusal(tmp_path / "export.zip")


def test_a_failure_at_the_last_step_leaves_nothing(export, monkeypatch):
    fail_at(monkeypatch, "the end of an import", ConnectionError)
    with pytest.raises(CommandError, match="Redis is not answering"):
        import_plausible(export())
    assert rows_in_sql() == 0


def test_imports_survive_a_backup_and_an_emptied_redis_and_go_with_their_site(export, tmp_path, redis_server):
    import_plausible(export())
    before = stored()
    call_command("backup", tmp_path / "backup", stdout=StringIO())
    wipe()
    call_command("restore", tmp_path / "backup", stdout=StringIO())
    assert stored() == before
    redis_server.flush()
    call_command("housekeeping", stdout=StringIO())
    assert stored() == before
    delete_site(open_site())
    assert rows_in_sql() == 0


def preview(client, path):
    with path.open("rb") as file:
        page = client.post(f"{IMPORTS}preview/", {"site": "default", "file": file})
    return page, page.context.get("carried")


def test_admin_imports_what_it_previewed_and_removes_it(owner_client, export):
    page, carried = preview(owner_client, export())
    assert "1,268 visits" in page.text
    assert not Import.objects.exists()
    record(1, when=at("2024-03-02 12:00"))
    page = owner_client.post(f"{IMPORTS}confirm/", carried)
    assert "changed since the preview" in page.text
    assert not Import.objects.exists()
    assert (
        "Imported into default: 2 days"
        in owner_client.post(f"{IMPORTS}confirm/", page.context["carried"], follow=True).text
    )
    assert "used already" in owner_client.post(f"{IMPORTS}confirm/", page.context["carried"]).text

    remove = f"{IMPORTS}remove/?id={Import.objects.get().pk}"
    assert "1,208" in owner_client.get(remove).text
    assert "Imported days: 2" in owner_client.post(remove, {"confirm": "yes"}, follow=True).text
    assert (stored(), rows_in_sql()) == (({}, {}), 0)


def test_admin_names_the_cause_of_a_bad_file(owner_client, export):
    page, _ = preview(owner_client, export({"visitors": "date,visitors\n"}))
    assert "No header was found" in page.text


def test_a_list_is_unknown_for_the_days_that_a_file_cut_short_lacks(export):
    said = import_plausible(export(TABLES | {"pages": TABLES["pages"].partition("2024-03-02")[0]}))
    assert "The file of pages has no rows for 2 day(s) with traffic, from 2024-03-02" in said
    assert days_with_list("page") == {DAYS[0]}
    assert days_with_list("event") == set(DAYS)  # A day may well have no event.


def test_a_file_says_nothing_of_the_days_outside_the_range_in_its_name(tmp_path):
    (tmp_path / "imported_visitors_20240301_20240303.csv").write_text(TABLES["visitors"])
    (tmp_path / "imported_custom_events_20240301_20240302.csv").write_text(TABLES["custom_events"])
    import_plausible(tmp_path)
    assert days_with_list("event") == set(DAYS[:2])


def test_clicks_on_ads_are_paid_as_they_are_when_counted(export):
    ads = "2024-03-02,Google,google.com,,(gclid),,,,9,7,7,80,5\n2024-03-02,Bing,,,(msclkid),,,,9,2,2,80,1\n"
    import_plausible(export(TABLES | {"sources": TABLES["sources"] + ads}))
    assert (visits_by("channel")["Paid"], visits_by("source")["Bing"]) == (9, 2)
    assert visits_by("utm_medium") == {"email": 50}


def test_an_encoding_is_only_for_the_files_that_are_no_longer_utf_8(export):
    import_plausible(export(TABLES | {"pages": TABLES["pages"].encode("cp1252")}), "--encoding", "cp1252")
    assert (visits_by("page")["/café/"], visits_by("exit_page")) == (400, {"/café/": 350, "/": 68})
