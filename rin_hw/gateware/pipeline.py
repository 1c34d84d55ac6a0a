"""Small pieces that every unit is written with."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from amaranth import Const, Module, Mux, Shape, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import Out


def flow(shape: object) -> wiring.Signature:
    """A stream that cannot be stalled."""
    return wiring.Signature({"payload": Out(shape), "valid": Out(1)})


def register(m: Module, value: Value, name: str, shape: Shape | range | None = None) -> Signal:
    """`value`, one cycle later. Data needs no reset, and leaving it out saves routing."""
    value = Value.cast(value)
    held = Signal(value.shape() if shape is None else shape, name=name, reset_less=True)
    m.d.sync += held.eq(value)
    return held


def delay(m: Module, value: Value, cycles: int, name: str) -> Value:
    for _ in range(cycles):
        value = register(m, value, name)
    return value


def delay_strobe(m: Module, strobe: Value, cycles: int, name: str) -> Value:
    """A delayed flag that reset clears, so that nothing in flight outlives a reset."""
    for _ in range(cycles):
        held = Signal(name=name)
        m.d.sync += held.eq(strobe)
        strobe = held
    return strobe


def select(index: Value, choices: Sequence[Value | int]) -> Value:
    """`choices[index]`, as a tree of multiplexers that synthesis never turns into a memory."""
    first = choices[0]
    if all(each is first or (isinstance(each, int) and each == first) for each in choices):
        return Value.cast(first)
    bit = (len(choices) - 1).bit_length() - 1
    return Mux(index[bit], select(index, choices[1 << bit :]), select(index, choices[: 1 << bit]))


def lookup(m: Module, index: Value, table: Sequence[int], name: str) -> Value:
    """`table[index]`, one cycle later, or a constant if the entries are all the same."""
    table = [int(entry) for entry in table]
    return Const(table[0]) if len(set(table)) == 1 else register(m, select(index, table), name)


def whichever(flags: Sequence[Value], choices: Sequence[Value | int]) -> Value:
    """The choice whose flag is set, or zero. At most one flag may be set."""
    return reduce(or_, (Mux(flag, each, 0) for flag, each in zip(flags, choices, strict=True)))


def saturate(value: Value, limits: tuple[int, int]) -> Value:
    """Clip to a signed or unsigned range of whole bits, looking only at the bits above it."""
    low, high = limits
    bits = high.bit_length()
    above = value[bits:]
    if not value.shape().signed:
        return Mux(above.any(), high, value[:bits])
    if not len(above):
        return value if low else Mux(value[-1], 0, value)
    inside = value[: bits + 1].as_signed() if low else value[:bits]
    fits = ~above.any() | (above.all() if low else 0)
    return Mux(fits, inside, Mux(value[-1], low, high))


class States:
    """A one-hot state machine that starts in its first state. Testing a state costs no logic."""

    def __init__(self, m: Module, *names: str) -> None:
        self._m = m
        self._flags = {name: Signal(name=name, init=name == names[0]) for name in names}

    def __getitem__(self, name: str) -> Signal:
        return self._flags[name]

    def move(self, source: str, target: str, when: Value | int = 1) -> Value:
        """Add a transition, and return the strobe of the cycle in which it is taken."""
        taken = self[source] & when
        with self._m.If(taken):
            self._m.d.sync += [self[source].eq(0), self[target].eq(1)]
        return taken
