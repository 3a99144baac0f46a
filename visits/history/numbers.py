"""What a property's value says, what a number is, and what an amount of money is."""

from visits.history.sql import Sql, sql
from visits.money import AMOUNT_LIMIT, NO_CURRENCY, NUMBER


def text_of(json: Sql) -> Sql:
    """Return a property's value without its quotes."""
    return sql(
        "CASE WHEN starts_with({json}, '\"') THEN json_extract_string({json}, '$') ELSE {json} END", json=json
    )


def as_number(text: Sql, kind: str = "DECIMAL(38, 18)") -> Sql:
    """Return NULL unless the text is a plain number. It makes no difference whether it came in quotes."""
    return sql(
        "CASE WHEN regexp_full_match(trim({text}), {number}) THEN TRY_CAST(trim({text}) AS {kind}) END",
        text=text,
        number=NUMBER.pattern,
        kind=Sql(kind),
    )


def one_spelling(text: Sql) -> Sql:
    """Spell 49, 49.0 and 49.00 alike. A leading zero marks a code, such as 01234, which stays as it is."""
    return sql(
        """CASE WHEN regexp_matches({text}, '^0[0-9]') THEN {text}
        ELSE coalesce(rtrim(rtrim({number}::VARCHAR, '0'), '.'), {text}) END""",
        text=text,
        number=as_number(text),
    )


def revenue_of(properties: Sql) -> Sql:
    """Return NULL unless an event's revenue is a number within the limit."""
    number = as_number(text_of(sql("{properties}['revenue']", properties=properties)), "DECIMAL(38, 9)")
    return sql(
        "CASE WHEN abs({number}) < {limit} THEN {number}::DECIMAL(20, 9) END",
        number=number,
        limit=AMOUNT_LIMIT,
    )


def currency_of(properties: Sql) -> Sql:
    """Return NULL for an event that names no revenue."""
    return sql(
        """CASE WHEN {properties}['revenue'] <> '""'
        THEN coalesce(nullif(upper(trim({code})), ''), {none}) END""",
        properties=properties,
        code=text_of(sql("{properties}['currency']", properties=properties)),
        none=NO_CURRENCY,
    )
