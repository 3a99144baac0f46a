"""The state of a board's page, as it travels in the URL."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django import forms
from django.http import QueryDict

from leaderboard.players import clean_text
from leaderboard.ranking import Leaderboard
from leaderboard.reads.rankings import Ranking
from leaderboard.reads.selection import MAX_FILTER_TERMS
from leaderboard.rules import ALL_TIME, SEASON
from leaderboard.scores import exact_number
from tallyboard.did_you_mean import no_such, some_of
from tallyboard.errors import InvalidInput, NotFound

LISTED_TAGS = 24
SUGGESTED_TAGS = 300

_FILTERS = ("tag-", "min-", "max-")  # Other parameters may be a campaign's, on a shared link.


class LineField(forms.CharField):
    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        try:
            return self.convert(text) if text else None
        except InvalidInput as error:
            raise forms.ValidationError(str(error)) from None

    def convert(self, text: str) -> Any:
        return clean_text(text, "This")


class NumberField(LineField):
    def convert(self, text: str) -> Any:
        return exact_number(text)


class TagsField(forms.MultipleChoiceField):
    """Lists the largest tags as checkboxes, suggests the next, and accepts any, in any letter case."""

    widget = forms.CheckboxSelectMultiple

    def __init__(self, board: Leaderboard, attribute: str, given: list[str]) -> None:
        typed = []
        for text in given[:MAX_FILTER_TERMS]:
            with suppress(InvalidInput):
                typed.append(clean_text(text, "A tag"))
        self.tags = board.tags(attribute, SUGGESTED_TAGS, typed)
        listed = dict.fromkeys([*self.tags.largest[:LISTED_TAGS], *self.spelt(typed)])
        super().__init__(choices=[(tag, tag) for tag in listed], required=False, label=label(attribute))
        self.suggestions = self.tags.largest[LISTED_TAGS:]

    def spelt(self, typed: list[str]) -> list[str]:
        """One that the board has just as it was typed stays apart from its other spellings."""
        found = ((one, self.tags.spellings.get(one) or [one]) for one in typed)
        return list(dict.fromkeys(tag for one, tags in found for tag in ([one] if one in tags else tags)))

    def prepare_value(self, value: Any) -> list[str]:
        return self.spelt([text.strip() for text in value or ()])

    def clean(self, value: Any) -> list[str]:
        return self.spelt([tag for tag in map(LineField(required=False).clean, value) if tag])


def label(attribute: str) -> str:
    return attribute.replace("_", " ").capitalize()


class BoardQuery(forms.Form):
    """A value that is not valid gets a message, and the page is drawn without it."""

    period = forms.CharField(required=False)
    q = LineField(
        required=False, label="Find a player", widget=forms.SearchInput({"placeholder": "Find a player"})
    )
    around = LineField(required=False)
    teams = LineField(required=False)
    league = LineField(required=False)  # A player's id.
    p = forms.IntegerField(required=False, min_value=1, max_value=10**8, label="Page")

    def __init__(self, board: Leaderboard, data: QueryDict) -> None:
        super().__init__(data)
        self.board = board
        attributes = board.attributes(tags=0)
        self.tag_names = [attribute.name for attribute in attributes if attribute.kind == "tag"]
        self.range_names = ["score", *(one.name for one in attributes if one.kind == "number")]
        self._tags = {name: TagsField(board, name, data.getlist(f"tag-{name}")) for name in self.tag_names}
        self.fields.update({f"tag-{name}": field for name, field in self._tags.items()})
        for name in self.range_names:
            is_time = name == "score" and board.rules.scale.is_time
            noun, hint = ("Time", {"placeholder": "m:ss"}) if is_time else (label(name), {})
            for end, words in (("min", "from"), ("max", "up to")):
                self.fields[f"{end}-{name}"] = NumberField(
                    required=False, label=f"{noun} {words}", widget=forms.TextInput(hint)
                )
        self.full_clean()

    def clean_period(self) -> str:
        period = self.cleaned_data["period"] or ALL_TIME
        try:
            self.board.rules.period_name(period)
        except (InvalidInput, NotFound) as error:
            raise forms.ValidationError(str(error)) from None
        return period

    def clean_teams(self) -> str | None:
        try:
            if attribute := self.cleaned_data["teams"]:
                self.board.teams(attribute, self.chosen_period)
        except (InvalidInput, NotFound) as error:
            raise forms.ValidationError(str(error)) from None
        return attribute

    @property
    def chosen_period(self) -> str:
        return self.cleaned_data.get("period", ALL_TIME)

    def ranking(self) -> Ranking:
        value = self.cleaned_data.get
        where = {name: tags for name in self.tag_names if (tags := value(f"tag-{name}"))}
        ranges = {name: (value(f"min-{name}"), value(f"max-{name}")) for name in self.range_names}
        where.update({name: ends for name, ends in ranges.items() if ends != (None, None)})
        return self.board.select(self.chosen_period, where)

    def tag_fields(self) -> list[forms.BoundField]:
        return [self[f"tag-{name}"] for name in self.tag_names]

    def range_fields(self) -> list[forms.BoundField]:
        return [self[f"{end}-{name}"] for name in self.range_names for end in ("min", "max")]

    def has_filter_errors(self) -> bool:
        return any(field.errors for field in self.tag_fields() + self.range_fields())

    def other_errors(self) -> list[str]:
        """Messages about the values that come from links, and so have no field on the page."""
        return [
            f"{self[name].label}: {error}"
            for name in ("period", "around", "teams", "league", "p")
            for error in self[name].errors
        ]

    def notices(self) -> Iterator[str]:
        """About what the address holds that matches nothing."""
        if unknown := [name for name in self.data if name not in self.fields and name.startswith(_FILTERS)]:
            yield f"This board has no filter {some_of(unknown)}, so that is ignored."
        for name, field in self._tags.items():
            for tag, spellings in field.tags.spellings.items():
                if not spellings and not self.chosen_period.startswith(SEASON + ":"):
                    yield no_such(label(name).lower(), tag, field.tags.largest)

    def filters(self) -> Iterator[tuple[str, str, str]]:
        """The parameter, value and wording of each filter in force."""
        for field in self.tag_fields():
            for tag in self.cleaned_data.get(field.name, []):
                yield field.name, tag, f"{field.label}: {tag}"
        for field in self.range_fields():
            if self.cleaned_data.get(field.name) is not None:
                yield field.name, field.value(), f"{field.label} {field.value()}"


class EmbedQuery(forms.Form):
    period = forms.CharField(required=False)
    count = forms.IntegerField(required=False, min_value=1, max_value=100)
    around = LineField(required=False)
    teams = LineField(required=False)
    theme = forms.ChoiceField(required=False, choices=[("light", "light"), ("dark", "dark")])
