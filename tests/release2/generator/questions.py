"""The questions, by topic. Each is a Python expression in the words of vocabulary.py.

None asks for what release 2 is known to answer badly, such as a comparison with an unfinished range, the
events of a pruned log, or who dropped out of a funnel whose window is still open.
"""

_VALUES = {
    "page": "/pricing/",
    "entry_page": "/",
    "exit_page": "/café/",
    "route": "/product/<id>/",
    "hostname": "www.shop.example",
    "source": "Google",
    "channel": "Paid",
    "referrer": "forum.example/thread",
    "utm_source": "newsletter",
    "utm_medium": "cpc",
    "utm_campaign": "winter",
    "utm_content": "top",
    "utm_term": "warm socks",
    "country": "NA",
    "region": "Skåne, SE",
    "city": "Malmö, SE",
    "language": "sv",
    "device": "Mobile",
    "browser": "Firefox",
    "os": "Windows",
    "event": "purchase",
}
_DIMENSIONS, _SERVER_TABLES = " ".join(_VALUES), ["missing", "errors", "slowest", "left_out"]
_DECEMBER, _TODAY = "day(12, 1), day(12, 31)", "january(6)"
# This range has a day of each state: archived, partly archived, folded, and with a journal.
_LATELY = "day(12, 26), january(6)"
# Every visit in these days says who made it. On 25 December none is linked to its user.
_ADVENT = "day(11, 18), day(12, 24)"
_RECENT = "day(11, 18), january(6)"
_CUP = "/boards/api/boards/cup"
# What housekeeping prints is not promised.
_HOUSEKEEPING = "command('housekeeping') and None"
_STEPS = "'event reached median_seconds'"
_TODAYS_FUNNEL = f"fields({_STEPS}, Funnel(['signup', 'start_trial'], by='visit').report({_TODAY}, {_TODAY}))"


def _ranks(ranking):
    return f"[f'{{one.rank}}. {{one.player}} {{one.score!r}}' for one in {ranking}]"


def _hours(day, options=""):
    return f"stats({day}, interval='hour'{options}).table('series')"


def _server_tables(days, options=""):
    return [f"stats({days}{options}).table('{name}')" for name in _SERVER_TABLES]


def _seasons(slug):
    return f"fields('name start end', board('{slug}').seasons())"


QUESTIONS = {}

QUESTIONS["reports"] = [
    f"by_day(day(11, 5), {_TODAY})",
    *(f"totals({days})" for days in (_DECEMBER, _LATELY, _ADVENT, _RECENT, _TODAY, "day(12, 25)")),
    "api('shop/report?from=2025-12-01&to=2025-12-31&interval=week&compare=none&limit=2')",
    f"totals({_LATELY}, more='heat_map first last unfinished')",
    "totals(day(12, 15), day(12, 17), compare='period', more='comparison')",
    "stats(day(11, 5), january(6), interval='month').table('series')",
    *(_hours(day) for day in ("day(11, 25)", "day(12, 10)", "january(1)", "january(5)", _TODAY)),
    "pick(report('--period', '7d', '--compare', 'none'), 'first last visitors users visits pageviews')",
    "api('shop/notes?from=2025-12-01&to=2025-12-31', 'traffic')",
]

QUESTIONS["tables"] = [
    *(f"listed('{_DIMENSIONS}', {days})" for days in (_DECEMBER, _LATELY, _ADVENT)),
    *(f"listed('page source', {days})" for days in ("day(11, 25)", "day(12, 25)", "day(11, 1), day(11, 30)")),
    *(f"stats({_RECENT}).table('{name}')" for name in ("page", "entry_page", "exit_page", "page_group")),
    *(table for days in (_DECEMBER, _LATELY, _TODAY) for table in _server_tables(days)),
    "download('/analytics/tables/source.csv?from=2025-12-01&to=2025-12-31&compare=none')",
    "api('shop/tables/page?from=2025-12-01&to=2025-12-31&compare=none&search=product&limit=1&offset=1')",
]

QUESTIONS["filters"] = [
    *(
        f"totals({days}, filters='{name}{sign}{value}')"
        for name, value in _VALUES.items()
        for days, sign in ((_ADVENT, "="), (_LATELY, "="), (_RECENT, "!="))
    ),
    *(
        f"totals({days}, filters={filters})"
        for days in (_ADVENT, _LATELY)
        for filters in (
            ["page~=/product/*"],
            ["page!~=/p*", "country=SE", "country=NO"],
            ["property.plan=pro"],
            ["event=signup", "property.plan=pro"],
            ["property.seats=2"],
            ["signed_in=yes"],
            ["signed_in=no"],
            ["audience=members"],
            ["page_group=Products"],
            ["saved_filter=Products on a desk"],
        )
    ),
    f"listed('{_DIMENSIONS}', {_ADVENT}, filters=['source=Google', 'device!=Mobile'])",
    f"by_day({_LATELY}, filters='channel!=Direct')",
    _hours("day(12, 10)", ", filters='device=Desktop'"),
]

QUESTIONS["bots"] = [
    question
    for switch in ("", ", include_suspected=True")
    for days in ("day(12, 10)", "january(4)", "january(5)", _DECEMBER)
    for question in (
        f"totals({days}{switch})",
        f"totals({days}, filters='browser=Chrome'{switch})",
        f"listed('entry_page route browser', {days}{switch})",
        f"stats({days}{switch}).table('left_out')",
    )
]

QUESTIONS["goals"] = [
    *(
        f"credit('source utm_campaign country entry_page', {days}, goal='{goal}', attribution='{visit}')"
        for days, goal in (
            (_ADVENT, "purchase"),
            (_LATELY, "purchase"),
            (_ADVENT, "signup"),
            (_ADVENT, "/product/*"),
        )
        for visit in ("visit", "first")
    ),
    *(
        f"credit('source', {_ADVENT}, goal='purchase', attribution='{visit}', filters='channel!=Direct')"
        for visit in ("visit", "first")
    ),
    "credit('source', day(11, 25), goal='purchase')",
    "api('shop/report?from=2025-12-01&to=2025-12-31&goal=purchase&limit=1')['goal']",
]

QUESTIONS["events"] = [
    "{name: EventLog().count(name, at('10-20 00:00')) for name in EventLog().names()}",
    *(
        f"[one.id for one in EventLog().between('{name}', at('10-20 00:00'))]"
        for name in ("signup", "start_trial", "purchase")
    ),
    "EventLog().between('purchase', at('11-18 00:00'))",
    "EventLog().between('signup', at('12-10 00:00'), at('12-11 00:00'))",
    "EventLog().between('signup', at('01-03 00:00', 2026))",
    *(f"EventLog().between('{name}')" for name in ("refund", "banner shown", "File Download")),
    "EventLog().of_user(119)",
    "EventLog().get(next(EventLog().of_user('ünï/43')).id)",
    "EventLog('docs').page('search', size=10)[0]",
    "event_pages('purchase', 20)",
    f"stats({_RECENT}).events()",
    *(f"stats({_RECENT}).event('{name}')" for name in ("signup", "start_trial", "purchase")),
    f"stats({_ADVENT}, filters='source=Google').events()",
    f"stats({_LATELY}, filters='property.plan=pro').event_log('signup')",
    "api('shop/event?name=start_trial&from=2025-12-01&to=2025-12-07')",
]

QUESTIONS["funnels"] = [
    *(
        f"Funnel.open('{name}').{call}"
        for name in ("checkout", "one sitting", "pricing")
        for call in (f"report({_ADVENT})", f"reached(2, {_ADVENT})", f"dropped(1, {_ADVENT})")
    ),
    *(
        f"Funnel([Page('/'), Page('/p*'), 'start_trial'], timedelta(days=3), '{by}').report({_ADVENT})"
        for by in ("person", "user", "visit")
    ),
    f"Funnel(['signup', 'purchase']).report({_ADVENT}, filters='device=Desktop')",
    "Funnel(['start_trial', 'start_trial'], by='visit').report(day(12, 10), day(12, 10))",
    f"fields({_STEPS}, Funnel([Page('/pricing/'), EventWith('signup', 'plan', 'pro')]).report({_LATELY}))",
    "api('shop/funnel/analysis?name=pricing&from=2025-12-01&to=2025-12-24')",
    "api('shop/funnel/analysis?name=checkout&split=property.plan&from=2025-12-01&to=2025-12-24')",
    "api('shop/funnels')",
    *(
        f"stats({days}).flow({path})"
        for days in (_DECEMBER, _LATELY)
        for path in ("'/pricing/'", "'/', '/pricing/'", "'/product/*'", "'signup'")
    ),
    f"stats({_RECENT}, filters='device=Mobile').flow('/')",
]

QUESTIONS["pruned"] = [
    "totals(date(2024, 6, 3))",
    *(
        question
        for day in ("day(8, 15)", "day(9, 5)", "day(10, 5)", "day(11, 10)")
        for question in (f"totals({day})", _hours(day), f"totals({day}, filters='device=Desktop')")
    ),
    *(f"listed('page source event', {day})" for day in ("day(10, 5)", "day(11, 10)")),
    *_server_tables("day(10, 5)"),
    "by_day(day(8, 1), day(10, 19))",
    "totals(day(8, 1), day(8, 15))",
    "Audience.active(day(9, 5))",
    "[Audience.did(name, day(9, 5), day(10, 5)) for name in ('signup', 'start_trial', 'purchase')]",
    "totals(day(12, 1), site='docs')",
    "listed('page event', day(12, 1), site='docs')",
    "Audience.first_seen(day(12, 18), site='docs')",
]

_PLAUSIBLE, _LOGGED = "date(2024, 3, 1), date(2024, 3, 3)", "day(12, 15), day(12, 16)"
QUESTIONS["imported"] = [
    "by_day(date(2024, 3, 1), date(2024, 3, 31), site='docs')",
    f"totals({_PLAUSIBLE}, site='docs', more='imported_days')",
    f"listed('{_DIMENSIONS}', {_PLAUSIBLE}, site='docs')",
    f"totals({_PLAUSIBLE}, site='docs', filters='source=Google')",
    "totals(date(2024, 3, 1), day(12, 31), site='docs', more='imported_days')",
    "listed('page source', date(2024, 3, 1), day(12, 31), site='docs')",
    f"by_day({_DECEMBER}, site='docs')",
    *(f"totals({_LOGGED}, site='docs', include_suspected={switch})" for switch in (False, True)),
    f"listed('page source hostname browser', {_LOGGED}, site='docs')",
    _hours("day(12, 15)", ", site='docs'"),
    *_server_tables(_LOGGED, ", site='docs'"),
]

_AUTUMN = "day(10, 20), day(11, 3)"
QUESTIONS["upgraded"] = [
    # Release 1 counted someone who signed in twice, so some of its days have more visitors than visits.
    "by_day(day(10, 20), day(11, 4), figures='users visits pageviews bounce_rate visit_seconds')",
    *(f"totals({days})" for days in (_AUTUMN, "day(10, 1), day(10, 31)", "day(10, 20), january(6)")),
    *(f"listed('{_DIMENSIONS}', {days})" for days in ("day(10, 1), day(10, 31)", "day(11, 4)")),
    *(f"totals({_AUTUMN}, filters='{one}')" for one in ("source=Google", "page=/pricing/", "event=purchase")),
    "totals(day(11, 4), filters='page=/café/')",
    _hours("day(10, 26)"),
    *_server_tables(_AUTUMN),
    "EventLog().between('purchase', at('10-26 00:00'), at('10-27 00:00'))",
    f"Funnel.open('checkout').report({_AUTUMN})",
    f"Audience.did('purchase', {_AUTUMN})",
    "by_day(day(10, 30), day(11, 4), site='blog')",
    "listed('page source event', day(10, 30), day(11, 4), site='blog')",
    "stats(day(10, 30), day(11, 4), site='blog').table('left_out')",
    "EventLog('blog').between('comment')",
    "Audience.active(day(11, 1), day(11, 4), site='blog')",
    "download('/analytics/shared/tb_synthetic-blog-link/tables/source.csv?period=90d&compare=none', None)",
]

QUESTIONS["hits"] = [
    "hits(day(12, 10), '--include-users', '--include-suspected')",
    "hits(day(12, 25), '--include-users')",
    "hits(day(10, 5), '--include-users')",
    "hits(january(6), '--include-users')",
    "hits(day(12, 1), '--site', 'docs', '--include-users')",
    "hits(day(12, 15), '--site', 'docs', '--include-suspected')",
]

_A, _B = "Audience.active(day(12, 9), day(12, 10))", "Audience.active(january(5))"
QUESTIONS["audiences"] = [
    "{str(one): Audience.active(one) for one in [day(11, 25) + timedelta(n) for n in range(43)]}",
    *(f"{_A} {operator} {_B}" for operator in "&|-^"),
    f"~{_A}",
    f"Audience.active({_DECEMBER})",
    f"Audience.first_seen({_DECEMBER})",
    f"Audience.did('purchase', {_RECENT})",
    f"Audience.first_did('purchase', {_LATELY})",
    f"Audience.active({_ADVENT}, filters='source=Google')",
    f"Audience.first_seen({_ADVENT}, filters='channel=Paid')",
    f"Audience.did('signup', {_LATELY}, filters='property.plan=pro')",
    "Audience.everyone()",
    *(f"Audience.saved('{name}')" for name in ("googlers", "pros", "members", "lapsed")),
    "download('/analytics/day/users.csv?date=2025-12-10')",
    "download('/analytics/combine/users.csv?day=2025-12-10&day=2026-01-05&mode=first')",
    f"engagement(january(1), {_TODAY})",
    f"engagement(day(11, 1), {_TODAY}, 'month')",
    "retention('week', 6)",
    "retention('week', 4, start='signup', back='purchase')",
    "api('shop/retention/curves?by=source&unit=week&periods=6')",
]

QUESTIONS["campaigns"] = [
    "[Segment('members'), Segment('members', site='docs'), Segment('opt-out'), Segment('trial')]",
    "api('shop/segments')",
    "download('/analytics/segment/users.csv?name=members')",
    *(
        f"Campaign('{name}').{state}"
        for name in ("winter", "deal")
        for state in ("received", "unconfirmed", "failed")
    ),
    "[Campaign('winter').delivery(user) for user in (101, 108, 109, 110, 111)]",
    "api('shop/campaign/deliveries?name=winter&state=failed')",
]

QUESTIONS["people"] = [
    *(f"export(Person('user', '{user}'))" for user in ("120", "ünï/43", "110")),
    *(f"list(export(Person('user', '{user}')))" for user in ("gone", "erased")),
    # An export shows what is stored, and a read first brings the rolling ranking up to today.
    "board('cup').select('rolling').count()",
    "export_player('c2')",
    "export_player('c9')",
    "[status('shop/segments', token) for token in ('users', 'revoked', 'cup')]",
]

QUESTIONS["boards"] = [
    *(
        _ranks(f"board('cup'){selection}")
        for period in (
            "all", "rolling", "2025-12", "season", "season:Season 1", "season:Season 2", "season:Holidays",
        )
        for selection in (
            f".select('{period}')", f".select('{period}', {{'clan': 'Owls'}})",
            f".teams('clan', '{period}')", f".teams('country', '{period}')",
        )
    ),
    _seasons("cup"),
    "board('cup').current_season().name",
    "[board('cup').tier(f'c{number}') for number in range(10)]",
    *(
        f"[board('cup').league(f'c{{number}}', '{period}') for number in range(4)]"
        for period in ("season", "season:Season 2")
    ),
    *(
        f"api('{_CUP}{route}', 'cup')"
        for route in (
            "", "/seasons", "/seasons/standings?season=Season 1", "/seasons/standings?season=Season 2",
            "/teams?attribute=clan", "/bans", "/player?player=c2",
        )
    ),
    "board('puzzle').top()",
    "board('puzzle').extras(['a', 'b', 'c', 'd'])",
    *(f"board('puzzle').results('{player}')" for player in "ac"),
    "fields('player name score second details when', board('puzzle').held_scores())",
    "rows(command('export_scores', 'puzzle'))",
    *(f"board('{slug}').top()" for slug in ("arcade", "laps", "private", "huge", "low-sum-first")),
    *(_ranks(f"board('arcade').select('{period}')") for period in ("rolling", "month")),
    "board('arcade').results('p1')",
    "board('private').history('p1')",
]  # fmt: skip

QUESTIONS["housekeeping"] = [_HOUSEKEEPING, f"totals({_RECENT})"]

QUESTIONS["live"] = ["api('shop/live')"]

QUESTIONS["open_visit"] = [
    f"totals({_TODAY})",
    # The server saw this page before the upgrade, so it counts once.
    "beacon('pageview', '/', '192.0.2.200')",
    "beacon('engagement', '/', '192.0.2.200', e=12000)",
    "browse('/café/', '192.0.2.200', event=('start_trial', {}), host='shop.example')",
    "browse('/café/', '192.0.2.201', 'iphone', user=106, host='shop.example')",
    # This visit was anonymous before the upgrade, and now becomes the user's from its start.
    "browse('/pricing/', '192.0.2.199', 'chrome', user=121, host='shop.example')",
    "flush()",
    f"totals({_TODAY})",
    f"listed('source exit_page', {_TODAY})",
    f"stats({_TODAY}).table('page')",
    f"stats({_TODAY}).flow('/café/')",
    f"listed('source', {_TODAY}, filters='signed_in=yes')",
    _TODAYS_FUNNEL,
]

QUESTIONS["spool"] = [
    _HOUSEKEEPING,
    *(f"totals({days})" for days in (_TODAY, "day(12, 12)", _DECEMBER)),
    f"totals({_TODAY}, include_suspected=True)",
    f"totals({_TODAY}, site='docs')",
    f"listed('page source utm_term country event', {_TODAY})",
    f"listed('page', {_DECEMBER})",
    f"credit('source', {_DECEMBER}, goal='purchase')",
    *_server_tables(_TODAY),
    f"Audience.active({_TODAY})",
    "without('id', EventLog().between('purchase', at('12-12 22:00'), at('12-12 23:00')))",
    "without('id', EventLog().of_user(122))",
    "EventLog().count('signup', at('01-06 00:00', 2026))",
    _TODAYS_FUNNEL,
]

QUESTIONS["writing_traffic"] = [
    "record_visit(user_id='latecomer', when=at('12-10 01:45'), path='/late/?utm_source=newsletter')",
    "record_visit(user_id=131, when=at('09-05 21:50'))",
    "record_visit(visitor='latecomer', when=at('10-26 21:50'))",
    "record_visit(visitor='latecomer', when=at('11-02 12:00'), site='blog')",
    # Those who came before the upgrade are still the same visitors.
    *(f"browse('/', '192.0.2.{person}', host='shop.example')" for person in (207, 210, 213)),
    "flush()",
    *(f"totals({days})" for days in ("day(12, 10)", "day(9, 5)", _DECEMBER, _RECENT)),
    "pick(totals(day(10, 26)), 'users visits pageviews')",
    "totals(day(11, 2), site='blog')",
    f"listed('page utm_source', {_DECEMBER})",
    f"Audience.active({_DECEMBER})",
    "import_log('access.log', 'docs')",
    f"totals({_LOGGED}, site='docs')",
    "import_log('access-grown.log', 'docs')",
    f"totals({_LOGGED}, site='docs')",
    "import_plausible('--site', 'docs')",
    f"totals({_PLAUSIBLE}, site='docs')",
]

QUESTIONS["writing_users"] = [
    "EventLog().update(next(EventLog().of_user('ünï/43')).id, {'note': None, 'checked': True})",
    "EventLog().delete(list(EventLog().of_user('ünï/43'))[1].id)",
    "EventLog().of_user('ünï/43')",
    "Funnel.open('one sitting').report(day(12, 10), day(12, 10))",
    "[Campaign('winter').claim(user) for user in (101, 109, 110, 111)]",
    "mailed('greeting')",
    "mailed('greeting')",
    "[Segment('members').add(103, 106), Segment('members').remove(101), Segment('members')]",
    "erase(Person('user', '103'))",
    "list(export(Person('user', '103')))",
    f"103 in Audience.active({_RECENT})",
    f"pick(totals({_RECENT}), 'users visits pageviews')",
]

QUESTIONS["writing_boards"] = [
    "board('arcade').submit('p1', 25, idempotency_key='match-2', details={'map': 'harbour'})",
    "board('low-sum-first').submit('e', 30)",
    "board('cup').submit('c0', 100)",
    "board('cup').submit('new', 45, attributes={'clan': 'Foxes'})",
    "board('cup').unban('c8')",
    "board('cup').league('new')",
    "board('cup').void('c1', board('cup').results('c1')[0].id)",
    *(_ranks(f"board('cup').teams('clan', '{period}')") for period in ("all", "season", "season:Season 1")),
    "board('puzzle').amend('a', board('puzzle').results('a')[-1].id, 650, second=20)",
    "board('puzzle').approve(board('puzzle').held_scores()[0].id)",
    "board('puzzle').top()",
]

QUESTIONS["days_later"] = [
    "wait(timedelta(days=7))",
    "rewarded(board('cup').end_seasons)",
    "rewarded(board('cup').end_seasons)",
    f"api('{_CUP}/seasons/standings?season=Season 3', 'cup')",
    "Segment('members')",
    "wait(timedelta(days=45))",
    _HOUSEKEEPING,
    f"by_day({_LATELY})",
    f"totals({_LATELY}, filters='device=Mobile')",
    "totals(day(10, 26), filters='device=Mobile')",
    "listed('source', january(1), january(31))",
    "EventLog().count('purchase', at('12-15 00:00'))",
]
