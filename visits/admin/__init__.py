from visits.admin import days, share_links  # noqa: F401
