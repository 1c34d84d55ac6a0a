"""Filters with constant taps, from shifts and adders alone."""

from collections.abc import Sequence
from typing import NamedTuple

from amaranth import Const, Module, Value
from amaranth.utils import ceil_log2

from rin_hw.gateware.pipeline import delay, register, saturate
from rin_hw.golden.arithmetic import SAMPLE_RANGE, rounding_offset

_MAX_DIGITS = 3


class _Term(NamedTuple):
    """sign x value x 2**shift, where value lies from low to high."""

    shift: int
    sign: int
    value: Value
    low: int
    high: int


def signed_digits(tap: int) -> list[tuple[int, int]]:
    """The fewest (shift, sign) pairs whose sign x 2**shift add up to `tap`."""
    digits, shift = [], 0
    while tap:
        if tap % 2:
            # 3 is cheaper as 2 + 1 than as 4 - 1: a subtraction needs inverters.
            sign = 1 if tap == 3 else 2 - tap % 4
            digits.append((shift, sign))
            tap -= sign
        tap, shift = tap // 2, shift + 1
    return digits


def _add(m: Module, first: _Term, second: _Term) -> _Term:
    first, second = sorted((first, second), key=lambda term: -term.sign)
    shift = min(first.shift, second.shift)
    left, right = (term.value << term.shift - shift for term in (first, second))
    (low, high), (other_low, other_high) = (
        (term.low << term.shift - shift, term.high << term.shift - shift)
        for term in (first, second)
    )
    if first.sign == second.sign:
        total, low, high = left + right, low + other_low, high + other_high
    else:
        total, low, high = left - right, low - other_high, high - other_low
    return _Term(shift, first.sign, register(m, total, "sum", range(low, high + 1)), low, high)


def fir_latency(kernel: int) -> int:
    """That of the costliest taps, so that speed is known before training."""
    return 2 + ceil_log2(_MAX_DIGITS * (kernel // 2 + 1) + 1)


def fir(
    m: Module, window: Sequence[Value], taps: Sequence[int], shift: int, limits: tuple[int, int]
) -> Value:
    """The requantised sum of bytes times even or odd taps. Mirrored bytes share their tap."""
    offset, reach = rounding_offset(shift), len(taps) // 2
    # The rounding offset also makes sure that the last term is positive.
    terms = [_Term(max(shift - 1, 0), 1, Const(offset > 0), 0, 1)]
    for index, tap in enumerate(taps[: reach + 1]):
        if not tap:
            continue
        pair = _Term(0, 1, window[index], *SAMPLE_RANGE)
        if index == reach:
            pair = pair._replace(value=register(m, pair.value, "centre"))
        else:
            mirror = _Term(0, taps[-1 - index] // tap, window[-1 - index], *SAMPLE_RANGE)
            pair = _add(m, pair, mirror)
        terms += [pair._replace(shift=place, sign=sign) for place, sign in signed_digits(tap)]

    latency = 2
    while len(terms) > 1:
        terms.sort(key=lambda term: term.shift)
        spare = [
            term._replace(value=register(m, term.value, "spare"))
            for term in terms[len(terms) & ~1 :]
        ]
        terms = [_add(m, *pair) for pair in zip(terms[::2], terms[1::2], strict=False)] + spare
        latency += 1
    total = terms[0].value.shift_left(terms[0].shift - shift)
    output = register(m, saturate(total, limits), "filtered", range(limits[0], limits[1] + 1))
    return delay(m, output, fir_latency(len(taps)) - latency, "filtered")
