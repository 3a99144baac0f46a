from visits.admin import share_links  # noqa: F401
