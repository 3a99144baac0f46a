"""Segments and campaigns."""

from typing import Annotated

from django.http import HttpRequest
from ninja import Query, Schema
from pydantic import AwareDatetime, Field

from visits.audiences import Audience
from visits.campaigns import Campaign, Delivery
from visits.campaigns.compare import MAX_COMPARED, compare
from visits.counters.deliveries import State
from visits.segments import Segment
from visits.web.api.schemas import MAX_USERS, USERS, WRITE, Body, Name, Paging, UserPage, make_router

router = make_router("Segments and campaigns")

UserId = Annotated[str, Field(strict=True)] | Annotated[int, Field(strict=True)]


class SegmentSize(Schema):
    name: str
    users: int


class Members(Body):
    user_ids: list[UserId] = Field(max_length=MAX_USERS)


class NewMembers(Members):
    expires: AwareDatetime | None = Field(None, description="When they leave. By default, never.")


class Changed(Schema):
    changed: int = Field(description="How many joined, or left.")


class CampaignCounts(Schema):
    name: str
    received: int
    unconfirmed: int
    failed: int


class Chosen(Schema):
    name: list[str] = Field(max_length=MAX_COMPARED, description="Repeat it for each campaign.")


class GroupCounts(Schema):
    group: str = Field(description="`any`, `all`, or `only:` and a campaign's name.")
    users: int
    came_back: int


class DeliveryPage(Schema):
    deliveries: list[Delivery]
    cursor: int | None = Field(description="Pass it back for the next page. Null on the last.")


class Claim(Body):
    user_id: UserId


class Claimed(Schema):
    claimed: bool = Field(description="True for the one request that may give it to this user.")


@router.get("/{site}/segments", response=list[SegmentSize])
def segments(request: HttpRequest, site: str) -> list[SegmentSize]:
    """The segments and their sizes."""
    return [SegmentSize(name=one.name, users=len(one)) for one in Segment.all(site)]


@router.get("/{site}/segment/users", response=UserPage, auth=USERS)
def segment_users(request: HttpRequest, site: str, name: Query[Name], paging: Query[Paging]) -> UserPage:
    """A segment's members."""
    return paging.of(Audience.segment(Segment.existing(name, site=site).name, site=site))


@router.post("/{site}/segment/add", response=Changed, auth=WRITE)
def add_members(request: HttpRequest, site: str, name: Query[Name], body: NewMembers) -> Changed:
    """Adds users, or replaces their expiry. It creates the segment if it is new."""
    return Changed(changed=Segment(name, site=site).update(body.user_ids, expires=body.expires))


@router.post("/{site}/segment/remove", response=Changed, auth=WRITE)
def remove_members(request: HttpRequest, site: str, name: Query[Name], body: Members) -> Changed:
    """Takes users out of a segment."""
    return Changed(changed=Segment.existing(name, site=site).remove(*body.user_ids))


@router.get("/{site}/campaigns", response=list[CampaignCounts])
def campaigns(request: HttpRequest, site: str) -> list[CampaignCounts]:
    """The campaigns and their deliveries."""
    return [CampaignCounts(name=one.name, **one.counts()) for one in Campaign.all(site)]


@router.get("/{site}/campaigns/compare", response=list[GroupCounts])
def compare_campaigns(request: HttpRequest, site: str, chosen: Query[Chosen]) -> list[GroupCounts]:
    """How many received any, all or only one of them, and how many of those came back afterwards."""
    groups = compare([Campaign.existing(one, site=site) for one in dict.fromkeys(chosen.name)])
    return [GroupCounts(group=one.key, users=len(one.users), came_back=len(one.came_back)) for one in groups]


@router.get("/{site}/campaign/deliveries", response=DeliveryPage, auth=USERS)
def deliveries(
    request: HttpRequest,
    site: str,
    name: Query[Name],
    paging: Query[Paging],
    state: Query[State] = "received",
) -> DeliveryPage:
    """A campaign's ledger."""
    campaign = Campaign.existing(name, site=site)
    page = paging.of(campaign.audience(state))
    return DeliveryPage(deliveries=list(campaign.deliveries(page.user_ids)), cursor=page.cursor)


@router.post("/{site}/campaign/claim", response=Claimed, auth=WRITE)
def claim(request: HttpRequest, site: str, name: Query[Name], body: Claim) -> Claimed:
    """Claims the campaign for a user, once. It creates the campaign if it is new."""
    return Claimed(claimed=Campaign(name, site=site).claim(body.user_id))
