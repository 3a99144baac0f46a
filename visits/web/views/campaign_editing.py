"""Making, previewing, test-sending and changing a campaign."""

import shlex
from typing import Any

from django import forms
from django.contrib import messages
from django.db import IntegrityError
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.csrf import csrf_protect

from tallyboard.databases import atomic
from tallyboard.errors import InvalidInput, NotFound
from tallyboard.web.access import no_access
from tallyboard.web.once import announce, once
from visits.audience_rules import AudienceRule
from visits.campaigns import Campaign
from visits.campaigns.mail import Mailing
from visits.campaigns.message import PLACEHOLDERS, CampaignMessage
from visits.campaigns.sender import CannotSend, MailSender
from visits.campaigns.unsubscribing import link_problem
from visits.counters.sites import Site
from visits.models import SavedCampaign
from visits.web.campaign_form import CampaignForm
from visits.web.views.section_pages import Question, render_page, site_action
from visits.web.views.viewer import Viewer, site_page

ADD_CAMPAIGNS, CHANGE_CAMPAIGNS = "visits.add_savedcampaign", "visits.change_savedcampaign"

_MOST_CHECKED = 20_000  # Past this, reading every account would hold the page up.
_FIELDS = ["description", "audience", "from_email", "subject", "body", "opt_out"]
_EditForm = forms.modelform_factory(SavedCampaign, CampaignForm, _FIELDS)
_NewForm = forms.modelform_factory(SavedCampaign, CampaignForm, ["name", *_FIELDS])


class TestForm(forms.Form):
    to = forms.EmailField(label="Send a test to")


@site_page()
def _edit(viewer: Viewer) -> HttpResponse:
    request, is_new = viewer.request, "name" not in viewer.request.GET
    if not viewer.may(needed := ADD_CAMPAIGNS if is_new else CHANGE_CAMPAIGNS):
        return no_access(request, needed)
    saved = SavedCampaign(site=viewer.site.name) if is_new else _chosen(viewer)
    form = (_NewForm if is_new else _EditForm)(
        request.POST if request.method == "POST" else None, instance=saved
    )
    if form.is_valid() and "preview" not in request.POST and _store(viewer, form, is_new):
        return redirect(viewer.url("campaign", name=saved.name))
    context = {
        "heading": "New campaign" if is_new else f"Change “{saved.name}”",
        "form": form,
        "back": viewer.url("campaigns") if is_new else viewer.url("campaign", name=saved.name),
        "preview": form.is_valid() and preview(viewer, saved),
        "received": 0 if is_new else Campaign(saved.name, site=saved.site).counts()["received"],
    }
    return render_page(viewer, "campaign_form", "campaigns", context, 400 if form.errors else 200)


edit = csrf_protect(once(_edit))


@site_action(CHANGE_CAMPAIGNS)
def send_test(viewer: Viewer) -> HttpResponse:
    saved, form = _chosen(viewer), TestForm(viewer.request.POST)
    back, sender = viewer.url("campaign", name=saved.name), MailSender()
    try:
        if form.is_valid():
            address = form.cleaned_data["to"]
            message = CampaignMessage(saved).to(viewer.request.user, test_address=address)
            message.subject = f"[Test] {message.subject}"
            fate = sender.send(message)
            if fate.kind == "sent":
                announce(
                    viewer.request, f"The mail backend took a test for {address}. It is not in the ledger."
                )
                return redirect(back)
            doubt = "The test may not have left." if fate.kind == "unconfirmed" else "The test was not sent."
            form.add_error("to", f"{doubt} {fate.reason}")
    except (InvalidInput, CannotSend) as error:
        form.add_error("to", f"The test was not sent. {error}")
    finally:
        sender.close()
    action = viewer.url("campaign-test", name=saved.name)
    return Question(f"Test “{saved.name}”", form, action, "Send the test", back).render(
        viewer, "campaigns", 400
    )


def message_context(viewer: Viewer, name: str) -> dict[str, Any]:
    """For the campaign's own page."""
    if not any(viewer.may(one) for one in ("visits.view_savedcampaign", ADD_CAMPAIGNS, CHANGE_CAMPAIGNS)):
        return {}
    saved, may_change = _saved(viewer, name), viewer.may(CHANGE_CAMPAIGNS)
    return {
        "description": saved.description,
        "preview": preview(viewer, saved),
        "edit_url": may_change and viewer.url("campaign-edit", name=name),
        "test_url": may_change and viewer.url("campaign-test", name=name),
        "test_form": TestForm(initial={"to": PLACEHOLDERS["email"](viewer.request.user)}),
        "command": shlex.join(["send_campaign", "--site", saved.site, *["--"] * name.startswith("-"), name]),
    }


def preview(viewer: Viewer, saved: SavedCampaign) -> dict[str, Any]:
    """The message as the viewer would get it, which shows nothing of any user, and whom it would go to."""
    if not (saved.subject or saved.body):
        return {"is_empty": True}
    shown: dict[str, Any] = {"problems": list(filter(None, [link_problem()]))}
    try:
        shown["message"] = CampaignMessage(saved).to(viewer.request.user, test_address="")
        if saved.audience is None:
            raise InvalidInput("It has no audience, so it cannot be sent yet.")
        shown |= {
            "audience": saved.audience.name,
            "audience_url": viewer.url("audience", saved=saved.audience.name),
        }
        rule = AudienceRule.open(Site.open(saved.site), saved.audience.name, viewer.clearance)
        shown["problems"] += [*rule.gaps(), *rule.notices()]
        mailing = Mailing(saved, rule.audience())
    except (InvalidInput, NotFound) as error:
        shown["problems"].insert(0, str(error))
    else:
        skipped = {reason: count for reason, count in mailing.skipped.items() if count}
        is_checked = len(mailing.recipients) <= _MOST_CHECKED
        unreachable = mailing.unreachable().total() if is_checked else 0
        shown |= {
            "size": mailing.size,
            "recipients": len(mailing.recipients) - unreachable,
            "is_checked": is_checked,
            "skipped": skipped
            | ({"without an active account and an address": unreachable} if unreachable else {}),
        }
    return shown


def _store(viewer: Viewer, form: Any, is_new: bool) -> bool:
    campaign = Campaign(form.instance.name, site=viewer.site.name)
    if not (is_new or form.has_changed()):
        announce(viewer.request, "Nothing was changed.", messages.INFO)
        return True
    try:
        if is_new and campaign.exists():
            raise IntegrityError
        with atomic(SavedCampaign):
            form.save()
            campaign.create()
    except IntegrityError:
        form.add_error("name" if is_new else None, f"There is a campaign “{campaign.name}” already.")
        return False
    announce(viewer.request, f"Saved the campaign “{campaign.name}”. Saving sends nothing.")
    return True


def _chosen(viewer: Viewer) -> SavedCampaign:
    return _saved(viewer, Campaign.existing(viewer.request.GET.get("name", ""), site=viewer.site.name).name)


def _saved(viewer: Viewer, name: str) -> SavedCampaign:
    """One that code made has no row until it is edited."""
    site = viewer.site.name
    return SavedCampaign.of_site(site).filter(name=name).first() or SavedCampaign(site=site, name=name)
