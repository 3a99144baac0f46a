"""From a query to figures. Pages, CSV, the API and the `report` command all use these."""
