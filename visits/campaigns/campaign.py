from visits.audiences import Audience
from visits.counters.deliveries import Deliveries, State


class Campaign(Deliveries):
    """A ledger of who got a deal or a message."""

    def audience(self, state: State) -> Audience:
        return Audience(self.in_state(state), self.site)

    @property
    def received(self) -> Audience:
        return self.audience("received")

    @property
    def unconfirmed(self) -> Audience:
        return self.audience("unconfirmed")

    @property
    def failed(self) -> Audience:
        return self.audience("failed")

    @property
    def came_back(self) -> Audience:
        """Those who were active on a later day than the one on which they received it."""
        return self.received & Audience(self.active_on_a_later_day(), self.site)
