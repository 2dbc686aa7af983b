"""Labels in any script are drawn as text."""

import os
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import program
import scenes

FONTS = Path(program.ROOT / ".deps/build/fonts")
TEXT_SIZE = 20


def drawn_with(zerohop, label, square_finder, folder, **options):
    """The grey levels around the red square's label, and what the run said."""
    scenes.write_image(folder / "in.png", scenes.squares(10).repeat(5, 0).repeat(5, 1))
    (folder / "labels.txt").write_text(f"{label}\ngreen\n")
    arguments = ["--labels", folder / "labels.txt", "--classes", "0", "-o", f"{folder}/out/"]
    result = zerohop.run(folder / "in.png", *square_finder, *arguments, **options)
    return np.asarray(Image.open(folder / "out/in.png.jpg").convert("L"))[:400, :900], result.stderr


def likeness(picture, text, font):
    """The best correlation of any part of the picture with Pillow's drawing of the text."""
    canvas = Image.new("L", (400, 80))
    ImageDraw.Draw(canvas).text((10, 10), text, 255, font)
    wanted = np.asarray(canvas.crop(canvas.getbbox()))
    # Blurring hides how each rounds its letters' places.
    soft = [cv2.GaussianBlur(each, (5, 5), 1) for each in (picture, wanted)]
    return cv2.matchTemplate(*soft, cv2.TM_CCOEFF_NORMED).max()


def font_for(text):
    if not FONTS.exists():
        pytest.skip("the build's fonts are not here")
    pattern = "Noto Sans,sans-serif:semibold:charset=" + " ".join(f"{ord(c):x}" for c in text)
    command = [FONTS.parent / "bin/fc-match", "--format=%{index} %{file}", pattern]
    index, file = subprocess.check_output(command, text=True).split(" ", 1)
    return ImageFont.truetype(file, TEXT_SIZE, int(index), layout_engine=ImageFont.Layout.BASIC)


@pytest.mark.parametrize(
    ("label", "glyphs"),
    [(word, word) for word in ["自行车", "ねこ", "자동차", "कमल", "แมว"]]
    # Arabic's letters join, and run from the right.
    + [("سيارة", "\ufe93\ufead\ufe8e\ufef4\ufeb3")],
)
def test_other_scripts_are_drawn_as_pillow_draws_them(cpu, square_finder, tmp_path, label, glyphs):
    picture, said = drawn_with(cpu, label, square_finder, tmp_path)
    font = font_for(label)
    assert "warning" not in said
    assert likeness(picture, glyphs, font) > max(0.8, likeness(picture, glyphs[::-1], font))


def test_a_label_that_no_font_has_is_drawn_as_its_number(zerohop, square_finder, tmp_path):
    (tmp_path / "fonts.conf").write_text("<fontconfig></fontconfig>")
    no_fonts = {"env": os.environ | {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf")}}
    picture, said = drawn_with(zerohop, "猫cat", square_finder, tmp_path, **no_fonts)
    assert "no installed font has the characters of '猫cat'" in said
    assert np.array_equal(picture, drawn_with(zerohop, "0 cat", square_finder, tmp_path)[0])
