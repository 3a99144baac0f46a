"""The one place where tests reach into the storage engine, for what no public name can do."""

from visits.store.cache import part_cache
from visits.store.sites import Site


def open_site(name=None):
    """Return the site of that name, or the one in the settings. It need not have data."""
    return Site.open(name)


def forget_caches():
    """Make this process read the next answer from where it is stored."""
    part_cache().clear()
