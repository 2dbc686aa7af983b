"""Writes H.264 whose pictures are pairs of fields, which x264 cannot make.

Each field is a few raw macroblocks, and skips the others, so it depends on all fields before it.
"""

import random
import re

WIDTH_IN_BLOCKS, FIELD_HEIGHT_IN_BLOCKS = 10, 5
BLOCKS = WIDTH_IN_BLOCKS * FIELD_HEIGHT_IN_BLOCKS
SLICE, IDR_SLICE, SPS, PPS = 1, 5, 7, 8


class Unit:
    def __init__(self, kind: int) -> None:
        self.text = f"011{kind:05b}"

    def bits(self, digits: str) -> None:
        self.text += digits

    def golomb(self, *values: int) -> None:
        for value in values:
            digits = f"{value + 1:b}"
            self.text += "0" * (len(digits) - 1) + digits

    def align(self) -> None:
        self.text += "0" * (-len(self.text) % 8)

    def raw_block(self, kind: int, level: int) -> None:
        self.golomb(kind)
        self.align()
        self.bits(f"{level:08b}" * 384)

    def finish(self) -> bytes:
        self.bits("1")
        self.align()
        payload = int(self.text, 2).to_bytes(len(self.text) // 8)
        return b"\0\0\0\1" + re.sub(rb"\0\0(?=[\0-\3])", b"\0\0\3", payload)


def parameter_sets() -> bytes:
    sequence = Unit(SPS)
    sequence.bits(f"{77:08b}{0:08b}{30:08b}")  # Main profile, level 3.
    sequence.golomb(0, 4, 2, 1)  # Frame numbers of 8 bits, which give the order; one reference.
    sequence.bits("0")
    sequence.golomb(WIDTH_IN_BLOCKS - 1, FIELD_HEIGHT_IN_BLOCKS - 1)
    sequence.bits("00100")  # Fields, without MBAFF, cropping or VUI.

    picture = Unit(PPS)
    picture.golomb(0, 0)
    picture.bits("00")  # CAVLC.
    picture.golomb(0, 0, 0)
    picture.bits("000")
    picture.golomb(0, 0, 0)
    picture.bits("000")
    return sequence.finish() + picture.finish()


def field(frame: int, gop: int, is_bottom: bool, dice: random.Random) -> bytes:
    is_intra = frame % gop == 0
    is_idr = is_intra and not is_bottom
    unit = Unit(IDR_SLICE if is_idr else SLICE)
    unit.golomb(0, 2 if is_intra else 0, 0)
    unit.bits(f"{frame % gop:08b}1{is_bottom:b}")
    if is_idr:
        unit.golomb(frame // gop)
    unit.bits("00" if is_idr else "0" if is_intra else "000")  # Default lists and marking.
    unit.golomb(0)

    if is_intra:
        for _ in range(BLOCKS):
            unit.raw_block(25, dice.randrange(16, 236))
    else:
        before = dice.randrange(BLOCKS - 1)
        unit.golomb(before)
        unit.raw_block(30, dice.randrange(16, 236))
        unit.golomb(BLOCKS - before - 1)
    return unit.finish()


def field_stream(frames: int, gop: int) -> bytes:
    dice = random.Random(0)
    fields = (
        field(frame, gop, bottom, dice) for frame in range(frames) for bottom in (False, True)
    )
    return parameter_sets() + b"".join(fields)
