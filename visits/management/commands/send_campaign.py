from collections import Counter
from typing import Any

from django.core.management.base import CommandError, CommandParser

from tallyboard.commands import TallyboardCommand, progress_bar
from tallyboard.did_you_mean import no_such
from tallyboard.errors import InvalidInput
from visits.audience_rules import AudienceRule
from visits.campaigns import Campaign
from visits.campaigns.mail import Mailing, why_unreachable
from visits.campaigns.unsubscribing import link_problem
from visits.counters.sites import Site
from visits.models import SavedCampaign

_MOST_LISTED = 50


class Command(TallyboardCommand):
    help = "E-mails a campaign to its audience, and to nobody twice. To resume, run it again."
    needs_database = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("campaign", help="its name; the options below override what is saved")
        parser.add_argument("--site", help="by default, the one in settings")
        parser.add_argument("--audience", help="the name of a saved audience")
        parser.add_argument("--subject")
        parser.add_argument("--body", help="plain text, which may hold $user_id, $username, $name and $email")
        parser.add_argument(
            "--dry-run", action="store_true", help="say what would be sent, and change nothing"
        )
        parser.add_argument(
            "--retry-failed", action="store_true", help="also try those who surely did not get it"
        )

    def handle(self, **options: Any) -> None:
        site = Site.existing(options["site"]).name
        name = Campaign(options["campaign"]).name
        # MySQL and MariaDB also find a name that differs in its letter case.
        found = (one for one in SavedCampaign.objects.filter(site=site, name=name) if one.name == name)
        saved = next(found, None) or SavedCampaign(site=site, name=name)
        saved.subject, saved.body = options["subject"] or saved.subject, options["body"] or saved.body
        audience = options["audience"] or (saved.audience and saved.audience.name)
        if not (audience or saved.pk):
            names = [one.name for one in SavedCampaign.of_site(site)]
            raise InvalidInput(f"{no_such('saved campaign', name, names)} Without one, pass --audience.")
        if not audience:
            raise InvalidInput(
                f"The campaign {name!r} has no audience. Choose one on its page, or pass --audience."
            )

        rule = AudienceRule.open(Site.open(site), audience)
        mailing = Mailing(saved, rule.audience(), retry_failed=options["retry_failed"])
        for problem in filter(None, [link_problem(), *rule.gaps(), *rule.notices()]):
            self.stderr.write(problem)
        self.stdout.write(f"In the audience: {mailing.size:,}")
        for reason, count in mailing.skipped.items():
            if count:
                self.stdout.write(f"Skipped, {reason}: {count:,}")
        if options["dry_run"]:
            self._rehearse(mailing)
        else:
            self._send(mailing)

    def _rehearse(self, mailing: Mailing) -> None:
        reasons = mailing.unreachable()
        accounts = (member.account for member in mailing.members() if not why_unreachable(member.account))
        sample = next((mailing.letter.to(account, test_address="") for account in accounts), None)
        self.stdout.write(f"Would send: {len(mailing.recipients) - reasons.total():,}")
        for reason, count in reasons.items():
            self.stdout.write(f"Would fail: {count:,}. {reason}")
        if sample:
            self.stdout.write(
                f"\nFrom: {sample.from_email}\nTo: {sample.to[0]}\nSubject: {sample.subject}\n\n{sample.body}"
            )

    def _send(self, mailing: Mailing) -> None:
        outcomes: Counter[str] = Counter()
        try:
            with progress_bar() as progress:
                for outcome in progress.track(mailing.send(), len(mailing.recipients), description="Sending"):
                    outcomes[outcome] += 1
        except KeyboardInterrupt:
            raise CommandError("Stopped. Run the same command to go on.") from None
        finally:
            self.stdout.write(f"Sent: {outcomes['sent']:,}")
            if outcomes["skipped"]:
                self.stdout.write(f"Skipped meanwhile: {outcomes['skipped']:,}")
            self._list_problems(mailing.campaign)
        if problems := outcomes["failed"] + outcomes["unconfirmed"]:
            raise CommandError(f"{problems:,} of this run's deliveries failed or are unconfirmed.")

    def _list_problems(self, campaign: Campaign) -> None:
        for title, audience in (("Failed", campaign.failed), ("Unconfirmed", campaign.unconfirmed)):
            if users := audience.snapshot():
                self.stdout.write(f"{title}: {len(users):,}")
                for delivery in campaign.deliveries(users[:_MOST_LISTED]):
                    self.stdout.write(f"  {delivery.user_id}  {delivery.reason}".rstrip())
                if len(users) > _MOST_LISTED:
                    self.stdout.write("  The rest are on the campaign's page.")
