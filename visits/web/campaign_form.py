"""A campaign's fields, for its own page and for admin."""

from typing import Any

from django.conf import settings

from tallyboard.web.suggestions import Suggesting
from visits.audiences import Audience
from visits.campaigns.mail import opt_out_segment
from visits.campaigns.message import valid_sender, valid_template
from visits.counters.sites import site_names
from visits.models import SavedAudience
from visits.models.audiences import OPT_OUT
from visits.segments import Segment
from visits.web.saved_forms import SavedForm


class CampaignForm(SavedForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "opt_out" not in self.fields:
            return  # Admin's form for someone who may only look.
        sites = site_names() if "site" in self.fields else [self.instance.site]
        segments = sorted({OPT_OUT, *(one.name for site in sites for one in Segment.all(site))})
        fields: Any = self.fields
        fields["opt_out"].widget = Suggesting(segments)
        fields["opt_out"].help_text = "Its members are never written to. The unsubscribe link adds to it."
        fields["audience"].queryset = SavedAudience.objects.filter(site__in=sites)
        fields["audience"].help_text = "A saved audience. It is counted afresh when the campaign is sent."
        if sites[1:]:
            fields["audience"].label_from_instance = lambda audience: f"{audience} ({audience.site})"
        fields[
            "from_email"
        ].help_text = f"Such as Acme <news@example.com>. Empty is {settings.DEFAULT_FROM_EMAIL}."
        fields["body"].help_text = (
            "Plain text. Here and in the subject: $user_id, $username, $name and $email. An unsubscribe link "
            "is added at the end, unless you place $unsubscribe_url yourself."
        )

    def clean_from_email(self) -> str:
        with self.checking("from_email"):
            return self.cleaned_data["from_email"] and valid_sender(self.cleaned_data["from_email"])
        return ""

    def check(self) -> None:
        for field in ("subject", "body"):
            with self.checking(field):
                valid_template(self.given(field))
        with self.checking("opt_out"):
            opt_out_segment(self.given("opt_out"), self.given("site"))
        if "opt_out" in self.changed_data and not self.errors:
            self._ask_about_earlier_opt_outs()
        if (audience := self.given("audience")) and audience.site != self.given("site"):
            self.add_error("audience", f"That audience belongs to the site {audience.site!r}.")

    def _ask_about_earlier_opt_outs(self) -> None:
        earlier, later, site = self.instance.opt_out, self.given("opt_out"), self.given("site")
        if count := len(Audience.segment(earlier, site=site) - Segment(later, site=site)):
            self.ask(
                f"With “{later}”, it could be sent to {count:,} who opted out by the segment “{earlier}”."
            )
