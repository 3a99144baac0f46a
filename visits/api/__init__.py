from tallyboard.api import make_api
from visits.api import traffic

api = make_api("Analytics API", "Reads the same figures as the dashboard.", "api")
api.add_router("/sites/", traffic.router)
