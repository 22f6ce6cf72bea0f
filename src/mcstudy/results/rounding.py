"""Showing no more digits than a Monte Carlo standard error supports."""

import math
from decimal import Decimal

# An MCSE this small beside its value is rounding error, not sampling error.
_NOISE = 1e-10


def rounded(value: float, mcse: float) -> str:
    """Such as "0.948 (0.005)". The MCSE keeps one digit, or two if the first is a 1."""
    value, mcse = float(value), float(mcse)
    if not math.isfinite(value):
        return "NA" if math.isnan(value) else f"{value}"
    if not math.isfinite(mcse) or mcse <= _NOISE * abs(value):
        error = "NA" if math.isnan(mcse) else "inf" if math.isinf(mcse) else "0"
        return f"{value:z.4g} ({error})"
    digits, exponent = f"{mcse:.1e}".split("e")
    place = int(exponent) - digits.startswith("1")
    scale = int(f"{max(abs(value), mcse):e}".split("e")[1])
    if -5 <= scale <= 5:
        return f"{_to_place(value, place)} ({_to_place(mcse, place)})"
    shown = (_to_place(float(Decimal(n).scaleb(-scale)), place - scale) for n in (value, mcse))
    return "{1}e{0} ({2}e{0})".format(scale, *shown)


def to_decimals(value: float, mcse: float, digits: int) -> str:
    """As `rounded`, but to a fixed place. An MCSE is never rounded to nothing."""
    if not (abs(value) < 1e6 and mcse < 1e6):
        return rounded(value, mcse)
    error = _to_place(mcse, -digits)
    if not float(error) and mcse > _NOISE * abs(value):
        error = "<" + _to_place(10.0**-digits, -digits)
    return f"{_to_place(value, -digits)} ({error})"


def _to_place(number: float, place: int) -> str:
    """The number rounded to a multiple of 10 ** place, and never "-0.00"."""
    return f"{round(number, -place):z.{max(0, -place)}f}"
