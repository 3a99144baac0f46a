"""Sends a campaign by e-mail, to nobody twice."""

import time
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any, Literal

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from tallyboard import accounts
from tallyboard.did_you_mean import nearest
from tallyboard.errors import InvalidInput, NotFound, TallyboardError
from visits.audiences import Audience
from visits.campaigns.campaign import Campaign
from visits.campaigns.message import PLACEHOLDERS, CampaignMessage
from visits.campaigns.sender import CannotSend, Fate, MailSender, describe
from visits.counters.sites import Site
from visits.counters.users import Member, with_accounts
from visits.models import SavedCampaign
from visits.models.audiences import OPT_OUT
from visits.segments import Segment
from visits.segments.matching import LIKE_A_KEY

Outcome = Literal["sent", "failed", "unconfirmed", "skipped"]

# A backend that keeps failing is broken, and would use up the whole audience.
MAX_ERRORS_IN_A_ROW = 3
# The pauses between rounds in which the mail server puts off every mail. After the last, the run ends.
WAIT_SECONDS = (1, 4, 15)
_PUT_OFF_IN_A_ROW = 10  # Then it is the server and not the mailboxes, and the round ends early.


def opt_out_segment(name: str, site: str) -> Segment:
    """A misspelt one would skip nobody. Only the usual one may be missing, and only if none is like it."""
    segment = Segment(name, site=site)
    if name != OPT_OUT:
        return Segment.existing(name, site=site)
    if not segment.exists() and (near := nearest(name, (one.name for one in Segment.all(site)))):
        raise NotFound(
            f"There is no segment {name!r}, but there is {near!r}, whose members would be written to. "
            f"Make that the campaign's opt-out segment, or make an empty {name!r}."
        )
    return segment


class Mailing:
    """Each user is claimed before their mail leaves, so a crash leaves one unconfirmed and none doubled."""

    def __init__(self, saved: SavedCampaign, audience: Audience, *, retry_failed: bool = False) -> None:
        self.letter = CampaignMessage(saved)
        self.site, self.campaign = Site.open(saved.site), Campaign(saved.name, site=saved.site)
        self._opt_out = opt_out_segment(saved.opt_out, saved.site)

        self._errors, self._why_put_off = 0, ""

        left, opted_out = audience.frozen(), self._opted_out().frozen()
        self.size = len(left)
        reasons = {
            "already received it": self.campaign.received,
            "unconfirmed earlier": self.campaign.unconfirmed,
            "opted out": opted_out,
        } | ({} if retry_failed else {"failed earlier": self.campaign.failed})
        self.skipped: dict[str, int] = {}
        for reason, users in reasons.items():
            self.skipped[reason], left = len(left & users), left - users
        second = self._second_accounts(left, opted_out).frozen()
        self.skipped["sharing another account's address"] = len(second)
        self.recipients = (left - second).snapshot()

    def members(self) -> Iterator[Member]:
        return with_accounts(self.site, self.recipients)

    def unreachable(self) -> Counter[str]:
        """How many recipients would fail before any mail is tried, by reason. It reads every account."""
        return Counter(filter(None, (why_unreachable(member.account) for member in self.members())))

    def _opted_out(self) -> Audience:
        """Code, or an earlier release's form, may have put a username or an address in the segment."""
        names = (
            [] if self.site.is_synthetic else [one for one in self._opt_out if not LIKE_A_KEY.fullmatch(one)]
        )
        named = chain.from_iterable(accounts.ids_by_name(names).values())
        return Audience.of(*named, site=self.site.name) | self._opt_out

    def _second_accounts(self, left: Audience, opted_out: Audience) -> Audience:
        """An address gets one mail, and none if any of its accounts has opted out or may have had it."""
        groups = [] if self.site.is_synthetic else accounts.sharing_an_address()
        sharing = Audience.of(*chain.from_iterable(groups), site=self.site.name).frozen()
        waiting = set(sharing & left)
        served = set(sharing & (opted_out | self.campaign.received | self.campaign.unconfirmed))
        extra = ([one for one in group if one in waiting][served.isdisjoint(group) :] for group in groups)
        return Audience.of(*chain.from_iterable(extra), site=self.site.name)

    def send(self) -> Iterator[Outcome]:
        """Sends as it is iterated, and yields an outcome for each recipient."""
        if self.site.is_synthetic:
            raise InvalidInput(f"The users of the site {self.site.name!r} are synthetic, and get no mail.")
        sender, members, waits = MailSender(), self.members(), iter(WAIT_SECONDS)
        try:
            while True:
                put_off: list[Member] = []
                for outcome in self._round(sender, members, put_off):
                    waits = iter(WAIT_SECONDS)
                    yield outcome
                if not put_off:
                    return
                sender.close()
                if (seconds := next(waits, None)) is None:
                    raise TallyboardError(f"{self._why_put_off} The rest are untouched: send it again later.")
                time.sleep(seconds)
                members = chain(members, put_off)
        finally:
            sender.close()

    def _round(
        self, sender: MailSender, members: Iterator[Member], put_off: list[Member]
    ) -> Iterator[Outcome]:
        in_a_row = 0
        for member in members:
            sender.open()  # First, so that nobody is claimed while the server is down.
            fate = self._deliver(sender, member)
            if fate is None:
                yield "skipped"
            elif fate.kind == "later":
                put_off.append(member)
                self._why_put_off, in_a_row = fate.reason, in_a_row + 1
                if in_a_row == _PUT_OFF_IN_A_ROW:
                    return
            else:
                yield fate.kind
                in_a_row = 0
                self._errors = 0 if fate.kind == "sent" else self._errors + fate.is_backends_fault
                if self._errors == MAX_ERRORS_IN_A_ROW:
                    raise TallyboardError(
                        f"Stopped after {self._errors} errors in a row. The last was {fate.reason}"
                    )

    def _deliver(self, sender: MailSender, member: Member) -> Fate | None:
        """None if the member is skipped."""
        campaign = self.campaign
        # Someone may opt out, or be erased, while a long mailing runs.
        is_wanted = member.id in Audience.everyone(site=self.site.name) and member.id not in self._opt_out
        if not is_wanted or not campaign.claim(member.id, confirmed=False):
            return None
        try:
            fate = self._fate_of(sender, member)
        except CannotSend:
            campaign.release(member.id)
            raise
        match fate.kind:
            case "sent":
                campaign.confirm(member.id)
            case "later":
                campaign.release(member.id)
            case "failed":
                campaign.fail(member.id, fate.reason)
            case "unconfirmed":
                campaign.doubt(member.id, fate.reason)
        return fate

    def _fate_of(self, sender: MailSender, member: Member) -> Fate:
        if reason := why_unreachable(member.account):
            return Fate("failed", reason)
        try:
            message = self.letter.to(member.account)
            message.message()  # A bad header shows here, when nothing has left.
        except Exception as error:
            return Fate("failed", describe(error), is_backends_fault=True)
        return sender.send(message)


def why_unreachable(account: Any) -> str:
    if account is None:
        return "No account has this id."
    if not account.is_active:
        return "The account is not active."
    try:
        validate_email(str(PLACEHOLDERS["email"](account)))
    except ValidationError:
        return "The account has no valid e-mail address."
    return ""
