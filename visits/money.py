"""Checks an amount of money and its currency, and spells a sum."""

import re
from decimal import ROUND_HALF_EVEN, Context, Decimal
from typing import NamedTuple

from tallyboard.errors import InvalidInput

# Together they allow 15 digits, which a stored property keeps exactly.
AMOUNT_LIMIT = 10**11
DECIMAL_PLACES = 4  # No currency has more.

NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?", re.ASCII)
_LONGEST_NUMBER = 50
_CURRENCY = re.compile("[A-Za-z]{3}")
_SMALLEST = Decimal(f"1e-{DECIMAL_PLACES}")
_CONTEXT = Context(prec=28, rounding=ROUND_HALF_EVEN, traps=[])  # The host may have changed the default one.

NO_CURRENCY = "XXX"  # ISO 4217's own code for that.
# Any other currency is written with two decimals.
_WITHOUT_DECIMALS = "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF"
_PLACES = dict.fromkeys(_WITHOUT_DECIMALS.split(), 0)
_PLACES |= dict.fromkeys(["BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"], 3)


class Money(NamedTuple):
    """Its fields are named as an event's properties are."""

    revenue: Decimal
    currency: str


def valid_money(amount: object, currency: object) -> Money:
    return Money(_valid_amount(amount), _valid_currency(currency))


def with_usual_decimals(amount: Decimal, currency: str) -> Decimal:
    """Return it with the currency's usual decimals, or as many as it needs."""
    whole, _, decimals = f"{amount or 0:f}".partition(".")
    return Decimal(f"{whole}.{decimals.rstrip('0').ljust(_PLACES.get(currency, 2), '0')}")


def _valid_amount(amount: object) -> Decimal:
    text = str(amount).strip() if isinstance(amount, str | int | float | Decimal) else ""
    if len(text) > _LONGEST_NUMBER or not NUMBER.fullmatch(text):
        raise InvalidInput("The revenue's amount must be a plain number, such as 1234.50.")
    exact = Decimal(text)
    if exact.copy_abs() >= AMOUNT_LIMIT:
        raise InvalidInput(f"The revenue's amount must be less than {AMOUNT_LIMIT:,}.")
    # In a browser, 3 * 19.99 is 59.96999999999999.
    rounded = exact.quantize(_SMALLEST, context=_CONTEXT)
    return exact if exact == rounded else rounded


def _valid_currency(currency: object) -> str:
    if not isinstance(currency, str) or not _CURRENCY.fullmatch(currency.strip()):
        raise InvalidInput("The revenue's currency must be a code of three letters, such as EUR.")
    return currency.strip().upper()
