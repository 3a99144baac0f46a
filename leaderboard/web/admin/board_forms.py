"""The forms of a board's rules, its seasons and its teams."""

from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from django import forms
from django.utils import timezone

from leaderboard.calls.teams import MAX_BEST
from leaderboard.models import Season, default_time_zone
from leaderboard.ranking import Leaderboard
from leaderboard.scores import Scale, exact_number
from leaderboard.web.forms import LineField
from tallyboard import datetimes
from tallyboard.errors import InvalidInput
from tallyboard.web.edit_forms import EditForm
from tallyboard.web.suggestions import Suggesting


class LimitField(forms.DecimalField):
    """It takes a time too, and on a board of times shows one."""

    def __init__(self, like: forms.Field, is_time: bool) -> None:
        super().__init__(required=False, label=like.label, help_text=like.help_text, widget=forms.TextInput)
        self.is_time = is_time

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, Decimal):
            return value
        number = Decimal(f"{value.normalize():f}")
        return Scale(1, 0, is_time=True).text(number) if self.is_time else str(number)

    def to_python(self, value: Any) -> Any:
        with suppress(InvalidInput):
            return exact_number(value)
        return super().to_python(value)


class MomentField(forms.DateTimeField):
    """On the board's clock, and not the reader's."""

    def __init__(self, like: forms.Field, zone: ZoneInfo) -> None:
        help_text = f"{like.help_text} In the board's time zone, {zone}.".strip()
        widget = forms.DateTimeInput({"type": "datetime-local", "step": 1}, "%Y-%m-%dT%H:%M:%S")
        super().__init__(required=like.required, label=like.label, help_text=help_text, widget=widget)
        self.zone = zone

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, datetime):
            return value.astimezone(self.zone).strftime("%Y-%m-%dT%H:%M:%S")
        return value

    def to_python(self, value: Any) -> Any:
        with timezone.override(self.zone):
            moment = super().to_python(value)
        return moment.replace(tzinfo=self.zone) if moment and timezone.is_naive(moment) else moment


class BoardForm(EditForm):
    def __init__(self, data: Any = None, *args: Any, **kwargs: Any) -> None:
        board = kwargs.get("instance")
        typed = (data or {}).get("time_zone")
        zone = typed if typed in available_timezones() else board.time_zone if board else default_time_zone()
        # The base class reads the fields as soon as it has made them.
        fields = self.base_fields = dict(self.base_fields)  # type: ignore[misc]
        for name in fields.keys() & {"min_score", "max_score", "review_past"}:
            fields[name] = LimitField(fields[name], bool(board and board.display == "time"))
        if "season_start" in fields:
            fields["season_start"] = MomentField(fields["season_start"], ZoneInfo(zone))
        super().__init__(data, *args, **kwargs)
        if "time_zone" in self.fields:
            self.fields["time_zone"].widget = Suggesting(sorted(available_timezones()))
        for name in self.fields.keys() & {"season_rewards", "league_tiers"}:
            self.fields[name].widget.attrs["rows"] = 4

    def clean(self) -> None:
        super().clean()
        before, after = self.instance.keep_days, self.cleaned_data.get("keep_days")
        if self.instance.pk and after is not None and after < before and not self.errors:
            self.ask(f"Days, weeks and months that ended {after} to {before} days ago will be deleted.")


class SeasonForm(EditForm):
    class Meta:
        model = Season
        fields = ["name", "start", "end", "rewards"]
        widgets = {"rewards": forms.Textarea({"rows": 4})}

    def __init__(self, data: Any, instance: Season) -> None:
        fields = self.base_fields = dict(self.base_fields)  # type: ignore[misc]
        for name in ("start", "end"):
            fields[name] = MomentField(fields[name], ZoneInfo(instance.board.time_zone))
        if instance.pk:
            del fields["name"]
            if instance.state != "coming":
                del fields["start"]
        super().__init__(data, instance=instance)

    def clean_name(self) -> str:
        name = LineField().clean(self.cleaned_data["name"])
        if self.instance.board.season_named(name):
            raise forms.ValidationError("The board already has a season of that name.")
        return name

    def clean_end(self) -> datetime:
        if self.instance.pk and "end" in self.changed_data and self.cleaned_data["end"] < datetimes.now():
            raise forms.ValidationError("That has passed, and later scores have counted. Use “End now”.")
        return self.cleaned_data["end"]


class TeamsForm(forms.Form):
    attribute = LineField(help_text="The players who share one of its tags are a team.")
    best = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=MAX_BEST,
        label="Members who count",
        help_text="Each team's best so many. Leave it empty to add up all.",
    )

    def __init__(self, board: Leaderboard, data: Any) -> None:
        super().__init__(data)
        tags = [one.name for one in board.attributes(tags=0) if one.kind == "tag"]
        self.fields["attribute"].widget = Suggesting(tags)
