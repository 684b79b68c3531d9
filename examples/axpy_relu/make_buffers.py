"""Writes the example's buffers. The expected results come from exact fractions."""

import struct
from fractions import Fraction
from pathlib import Path

SCALE = Fraction(11, 8)
COUNT = 100
PADDED = 128
SIGNIFICANT_BITS = 8


def rounded(value: Fraction) -> Fraction:
    """The nearest bf16, ties to even, for zero or a value in the normal range."""
    unit = Fraction(1, 2**64)
    while abs(value) >= unit * 2**SIGNIFICANT_BITS:
        unit *= 2
    return round(value / unit) * unit


def write(name: str, values: list[Fraction]) -> None:
    halves = (struct.pack("<f", value)[2:] for value in values)
    Path(__file__).with_name(name).write_bytes(b"".join(halves))


x = [rounded(Fraction(i * 37 % 101 - 40, 7)) for i in range(PADDED)]
y = [rounded(Fraction(i * 53 % 89 - 30, 11)) for i in range(PADDED)]
results = [max(rounded(SCALE * x[i] + y[i]), Fraction(0)) for i in range(COUNT)]
write("x.bin", x)
write("y.bin", y)
write("expected.bin", results + y[COUNT:])
