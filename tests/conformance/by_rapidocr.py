# SPDX-License-Identifier: LGPL-2.1-or-later
"""Saves photographs of signs and drawn lines, with the text that RapidOCR reads in them, without
its 180-degree classifier. makers.sh runs this."""

import json
import os
from pathlib import Path

import cv2
from PIL import Image, ImageDraw, ImageFont
from rapidocr import RapidOCR

FONTS = "/usr/share/fonts/truetype/dejavu/DejaVu"
PAGES = [
    ["AB12 CDE", "Meter 004518.7 kWh", "Best before 12/03/2027", "Lot no. 88-4417"],
    ["EXIT", "Keep this door closed at all times, day and night", "Größe 42, café", "£19.99"],
    ["7XYZ905", "Pressure 2.35 bar", "The quick brown fox jumps over", "Platform 9"],
]
STYLES = [
    ("Sans-Bold", "black", "white"),
    ("Sans", "white", "navy"),
    ("Serif", "black", "gold"),
    ("SansMono", "darkred", "silver"),
]


def reader(**more):
    models = Path(os.environ["PPOCR"])
    paths = {"Det.model_path": str(models / "det.onnx"), "Rec.model_path": str(models / "rec.onnx")}
    return RapidOCR(params={"Global.use_cls": False, "Global.log_level": "error"} | paths | more)


def draw(index, degrees):
    font, ink, paper = STYLES[index % len(STYLES)]
    page, lines = Image.new("RGB", (800, 800), paper), PAGES[index % len(PAGES)]
    for i, (text, size) in enumerate(zip(lines, [56, 24, 32, 40], strict=True)):
        face = ImageFont.truetype(f"{FONTS}{font}.ttf", size)
        ImageDraw.Draw(page).text((400, 265 + 90 * i), text, ink, face, anchor="mm")
    return page.rotate(-degrees, Image.Resampling.BICUBIC, fillcolor=paper), lines


def main():
    drawn = {}
    for path in os.environ["PHOTOS"].splitlines():
        Image.open(path).save(f"{Path(path).stem}.png", compress_level=1)
    for index, degrees in enumerate([-45, -37, -28, -15, -4, 0, 2, 9, 20, 30, 40, 45]):
        page, drawn[f"drawn{degrees:+}"] = draw(index, degrees)
        page.save(f"drawn{degrees:+}.png")
    read, answers = reader(), {}
    for path in sorted(Path().glob("*.png")):
        found = read(cv2.imread(str(path)))
        answers[path.stem] = {
            "texts": found.txts,
            "corners": found.boxes.tolist(),
            "drawn": drawn.get(path.stem),
        }
    Path("lines.json").write_text(json.dumps(answers))


if __name__ == "__main__":
    main()
