import pytest

from tests.support.keyspace import all_keys
from tests.visits import test_against_plain_counts as plain_counts
from visits.models import ArchivedPart


@pytest.mark.django_db
def test_the_plain_counts_end_by_reading_a_months_sums(configure, monkeypatch):
    plain_counts.test_reports_equal_a_plain_count(configure, monkeypatch, 1, "some days late")
    assert ArchivedPart.objects.filter(name__startswith="month:").exists()
    assert not all_keys("*:parts:*")
