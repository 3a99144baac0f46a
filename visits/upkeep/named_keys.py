"""Lists the keys of a site's segments and campaigns, from their indexes."""

from visits.campaigns import Campaign
from visits.segments import Segment
from visits.sites import Site


def named_keys(site: Site) -> dict[str, list[str]]:
    """By kind: "segments" and "campaigns". Some may not exist. Each list ends with its index of names."""
    segments = [key for segment in Segment.all(site.name) for key in segment.keys(site)]
    campaigns = [key for campaign in Campaign.all(site.name) for key in campaign.keys(site)]
    return {
        "segments": [*segments, site.keys.segment_names],
        "campaigns": [*campaigns, site.keys.campaign_names],
    }
