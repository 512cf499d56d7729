"""The picture that `segment` draws. It shows no name or path."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from keras_covid.imaging.scan import Scan
from keras_covid.layers.window import windowed
from keras_covid.lungs.masks import Lungs

SHOWN, COLUMNS, PANEL = 24, 6, 256
COLOURS = {"right lung": (0, 200, 150), "left lung": (60, 150, 255), "opacity": (255, 90, 0)}
HEADER, FOOTER = 84, 26


def overlay_sheet(scan: Scan, lungs: Lungs) -> Image.Image:
    """Slices from one end of the scan to the other, with the one that has the most lesion."""
    count = len(scan.pixels)
    shown = np.unique(np.linspace(0, count - 1, SHOWN).round().astype(int))
    if lungs.lesion_areas.any():
        worst = lungs.lesion_areas.argmax()
        shown[np.abs(shown - worst).argmin()] = worst
    columns = min(COLUMNS, len(shown))
    width = max(PANEL, 3 * PANEL // columns)
    size = width, round(width * np.clip(scan.pixels.shape[1] / scan.pixels.shape[2], 0.3, 2))
    rows = -(-len(shown) // columns)
    sheet = Image.new("RGB", (columns * size[0], HEADER + rows * size[1] + FOOTER))
    draw = ImageDraw.Draw(sheet)
    for place, index in enumerate(shown):
        x, y = place % columns * size[0], HEADER + place // columns * size[1]
        sheet.paste(_panel(scan, lungs, index, size), (x, y))
        marks = {(5, 4): scan.slice_title(index) * (count > 1), (5, size[1] // 2): "R"}
        for (right, down), text in (marks | {(size[0] - 14, size[1] // 2): "L"}).items():
            draw.text(
                (x + right, y + down), text, font_size=14, stroke_width=1, stroke_fill="black"
            )
    summary = lungs.summary()
    lines = {"Both lungs": summary, "Right": summary["right"], "Left": summary["left"]}
    for row, (name, found) in enumerate(lines.items()):
        volume = "" if found["volume_ml"] is None else f" of {found['volume_ml']:,.0f} mL"
        text = f"{name}: {found['involvement']:.1%}{volume} involved"
        draw.text((10, 6 + 25 * row), text, font_size=18)
    for row, (name, colour) in enumerate(COLOURS.items()):
        draw.text((sheet.width - 110, 6 + 25 * row), name, colour, font_size=18)
    draw.text((10, sheet.height - 21), "Research output, not for diagnosis", "silver", font_size=13)
    return sheet


def _panel(scan: Scan, lungs: Lungs, index: int, size: tuple[int, int]) -> Image.Image:
    grey = Image.fromarray(windowed(scan.pixels[index], scan.hounsfield))
    picture = np.repeat(np.asarray(grey.resize(size)).clip(0, 1)[..., None] * 255, 3, axis=-1)
    flags = Image.fromarray(lungs.flags[index]).resize(size, Image.Resampling.NEAREST)
    own = Lungs(np.asarray(flags), None)
    for mask, colour in zip((own.right, own.left, own.lesion), COLOURS.values(), strict=True):
        picture[mask] += (0.3 if colour is COLOURS["opacity"] else 0.08) * (colour - picture[mask])
        picture[mask & ~ndimage.binary_erosion(mask, iterations=1 + size[0] // 600)] = colour
    return Image.fromarray(picture.astype(np.uint8))
