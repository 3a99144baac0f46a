from visits.admin import audiences, days, events, share_links  # noqa: F401
