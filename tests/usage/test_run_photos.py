# SPDX-License-Identifier: LGPL-2.1-or-later
"""gst-nn run on photos and folders. Pillow and OpenCV say what each file shows."""

import os
import shutil
import struct
import zlib

import cv2
import numpy as np
import pytest
from catalogue import fetched
from elements import WRAPPER
from launching import ENVIRONMENT
from pictures import SKIMAGE
from PIL import Image, ImageOps
from running import THUMBNAIL, patches, run, seen, thumbnail

# conda-forge's GStreamer has no decoder for the others.
FORMATS = ["jpg", "png"] if WRAPPER else ["jpg", "png", "webp", "tiff"]
ODD_NAMES = [
    "a b.png",
    'it\'s "so" ! fakesink name=x.png',
    "-m.png",
    "100%d %s $(x) \\n.png",
    "line\nbreak.png",
    "фото 写真 صورة 🙂.png",
]


def assert_shows(line, picture, tolerance=6):
    pixels = np.asarray(picture.convert("RGB") if isinstance(picture, Image.Image) else picture)
    assert (line["height"], line["width"]) == pixels.shape[:2], line["file"]
    assert abs(seen(line) - thumbnail(pixels)).max() < tolerance, line["file"]


def save(rng, path, *size, **options):
    picture = Image.fromarray(patches(rng, *size))
    picture.save(path, **options)
    return picture


def exif(orientation, byte_order="<"):
    tags = Image.Exif()
    tags.endian = byte_order
    tags[0x010F], tags[0x0112] = "A maker", orientation
    return tags


def test_photos_of_mixed_sizes_and_formats_come_out_upright(tmp_path, rng):
    """In a random order, so that no photo's orientation can stay for the next."""
    photos, out = tmp_path / "photos", tmp_path / "out"
    photos.mkdir()
    cases = [(extension, turn) for extension in FORMATS for turn in range(10)]
    for number, (extension, turn) in zip(rng.permutation(len(cases)), cases, strict=True):
        tags = {"exif": exif(turn, "<>"[number % 2])} if turn else {}
        sides = rng.integers(150, 300, 2)
        quality = {} if extension == "tiff" else {"quality": 95}
        save(rng, photos / f"{number:02}.{extension}", *sides, **quality, **tags)
    lines, messages = run(photos, "--output", out, "--no-draw")
    assert [line["file"] for line in lines] == sorted(map(str, photos.iterdir())) and not messages
    for line in lines:
        upright = cv2.imread(line["file"])[..., ::-1] if line["file"].endswith("tiff") else None
        if upright is None:
            upright = np.asarray(ImageOps.exif_transpose(Image.open(line["file"])))
        assert_shows(line, upright)
        assert_shows(line, ImageOps.exif_transpose(Image.open(line["output"])))
        assert not {"pts", "time", "utc", "source"} & line.keys()


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", *([] if WRAPPER else ["P"])])
def test_turning_moves_every_pixel_exactly(tmp_path, rng, mode):
    """A TIFF's palette is a format that must be converted first."""
    expected = []
    for turn in range(1, 9):
        picture = Image.fromarray(rng.integers(0, 256, (*rng.integers(1, 200, 2), 3), "u1"))
        picture = picture.convert(mode)
        picture.save(tmp_path / f"{turn}.{'tiff' if mode == 'P' else 'png'}", exif=exif(turn))
        picture.info["exif"] = exif(turn).tobytes()
        expected.append(ImageOps.exif_transpose(picture).convert("RGB"))
    lines, _ = run(tmp_path, "-o", tmp_path / "out", "--no-draw")
    for line, picture in zip(lines, expected, strict=True):
        assert np.array_equal(Image.open(line["output"]).convert("RGB"), picture)


def test_kinds_of_pixel(tmp_path, rng):
    picture = Image.fromarray(patches(rng, 203, 161))
    for subsampling in range(3):
        picture.save(tmp_path / f"subsampled-{subsampling}.jpg", subsampling=subsampling)
    picture.save(tmp_path / "progressive.jpg", progressive=True)
    picture.save(tmp_path / "dense.jpg", dpi=(300, 100))
    picture.save(
        tmp_path / "two pictures.jpg", "MPO", save_all=True, append_images=[picture.rotate(180)]
    )
    picture.save(tmp_path / "misnamed.jpg", "PNG")
    picture.convert("L").save(tmp_path / "gray.jpg")
    for mode in ("1", "L", "LA", "P", "RGBA"):
        picture.convert(mode).save(tmp_path / f"{mode}.png")
    if not WRAPPER:
        picture.save(tmp_path / "plain.bmp")
        picture.save(tmp_path / "plain.ppm")
        picture.save(tmp_path / "lossless.webp", lossless=True)
        picture.save(tmp_path / "moving.gif", save_all=True, append_images=[picture.rotate(180)])
    files = sorted(tmp_path.iterdir())
    lines, _ = run(tmp_path, "--output", tmp_path / "out", "--no-draw")
    for line, file in zip(lines, files, strict=True):
        assert_shows(line, Image.open(file))
        assert_shows(line, Image.open(line["output"]))


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_png_of_16_bits(tmp_path, rng, channels):
    pixels = patches(rng)
    wide = np.dstack([pixels[..., ::-1], np.full(pixels.shape[:2], 255)]).astype("u2") * 256 + 99
    cv2.imwrite(str(tmp_path / "deep.png"), wide[..., :channels])
    if WRAPPER and channels > 1:
        assert "needs gdkpixbufdec" in run(tmp_path, status=1)[1]
        return
    (line,), _ = run(tmp_path / "deep.png", "-o", tmp_path / "out.png", "--no-draw")
    assert_shows(line, pixels if channels > 1 else pixels[..., [2, 2, 2]])
    assert_shows(line, cv2.imread(line["output"])[..., ::-1])


def test_a_broken_exif_block_leaves_the_photo_as_it_is(tmp_path, rng):
    block = exif(6).tobytes()
    picture = Image.fromarray(patches(rng))
    # The orientation's value is in bytes 36 and 37.
    for length in range(6, 38):
        picture.save(tmp_path / f"{length}.jpg", exif=block[:length], quality=95)
    lines, _ = run(tmp_path)
    assert len(lines) == 32
    for line in lines:
        assert_shows(line, picture)


def png_header(width, height):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n\0\0\0\x0d" + header + struct.pack(">I", zlib.crc32(header)) + bytes(99)
    )


def test_those_that_cannot_be_read_are_reported_and_the_rest_go_on(tmp_path, rng):
    good = {name: save(rng, tmp_path / name, 320, 240) for name in ("a.jpg", "k.png", "z.jpg")}
    jpeg, png = ((tmp_path / name).read_bytes() for name in ("a.jpg", "k.png"))
    bad = {
        "b empty.jpg": (b"", "empty"),
        "c text.jpg": (b"not found\n" * 9, "no photo or video"),
        "d cut.jpg": (jpeg[: len(jpeg) * 2 // 3], "cut short"),
        "e header.jpg": (jpeg[:100], "cut short"),
        "l cut.png": (png[: len(png) // 2], "can't decode"),
        "m huge.png": (png_header(60000, 60000), "60000x60000 pixels, and the limit is 16384"),
    }
    for name, (data, _) in bad.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "n link.jpg").symlink_to("nowhere")
    (tmp_path / "notes.txt").write_text("These are no photos.\n")
    shutil.copy(SKIMAGE / "bw_text_skeleton.npy", tmp_path)
    (tmp_path / ".hidden.jpg").write_bytes(b"x")
    (tmp_path / "folder.jpg").mkdir()
    lines, messages = run(".", "missing.jpg", cwd=tmp_path, status=1)
    for line, (name, picture) in zip(lines, good.items(), strict=True):
        assert line["file"] == f"./{name}"
        assert_shows(line, picture, 10)
    reasons = {name: words for name, (_, words) in bad.items()}
    for name, words in (reasons | {"n link.jpg": "No such", "missing.jpg": "No such"}).items():
        (message,) = (each for each in messages.splitlines() if f"{name}: " in each)
        assert words in message
    assert messages.endswith("8 of 11 inputs failed\n") and len(messages.splitlines()) == 9


def test_a_jpeg_in_cmyk(tmp_path, rng):
    inks = np.dstack([patches(rng), patches(rng)[..., 0] // 2])
    Image.frombytes("CMYK", (96, 64), inks).save(tmp_path / "print.jpg", exif=exif(6), quality=95)
    if WRAPPER:
        assert "needs gdkpixbufdec" in run(tmp_path, status=1)[1]
        return
    (line,), _ = run(tmp_path)
    assert_shows(line, ImageOps.exif_transpose(Image.open(tmp_path / "print.jpg")))


def test_further_elements_get_a_format_that_they_take(tmp_path, rng):
    picture = save(rng, tmp_path / "a.png")
    (line,), _ = run(tmp_path, "--then", "video/x-raw,format=BGRx")
    assert_shows(line, picture)


@pytest.mark.parametrize("bad", [[0], [3], [6], [2, 3, 6], range(7)])
def test_an_elements_error_costs_only_the_photo_that_caused_it(tmp_path, rng, bad):
    for i in range(7):
        save(rng, tmp_path / f"{i}.png", 128 if i in bad else 96)
    lines, messages = run(".", "--then", "video/x-raw,width=96", cwd=tmp_path, status=1)
    assert [line["file"] for line in lines] == [f"./{i}.png" for i in range(7) if i not in bad]
    assert [i for i in range(7) for _ in range(messages.count(f"./{i}.png: "))] == list(bad)


def test_no_photo_gets_the_results_of_another(tmp_path, rng):
    pictures = [save(rng, tmp_path / f"{i}.png") for i in range(4)]
    lines, _ = run(tmp_path, model=f"{THUMBNAIL} interval=3 motion=true motion-threshold=250")
    for line, picture in zip(lines, pictures, strict=True):
        assert_shows(line, picture)


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_names_stay_text(tmp_path, rng, locale):
    pictures = [save(rng, tmp_path / name) for name in ODD_NAMES]
    out, missing = 'o "u" ! t %d', "нет ! %s.png"
    options = {"cwd": tmp_path, "env": ENVIRONMENT | {"LC_ALL": locale}, "status": 1}
    lines, messages = run("--no-draw", "-o", out, "--", *ODD_NAMES, missing, **options)
    assert [line["file"] for line in lines] == ODD_NAMES and f"{missing}: No such" in messages
    for line, name, picture in zip(lines, ODD_NAMES, pictures, strict=True):
        assert_shows(line, picture)
        assert line["output"] == f"{out}/{name}"
        assert np.array_equal(Image.open(tmp_path / out / name).convert("RGB"), picture)


def test_a_name_that_is_not_utf8_gives_valid_json(tmp_path, rng):
    name = os.fsdecode(b"caf\xe9.png")
    save(rng, tmp_path / name)
    (line,), _ = run(name, "-o", "out/", "--no-draw", cwd=tmp_path)
    assert line["file"] == "caf\ufffd.png" and (tmp_path / "out" / name).exists()


@pytest.mark.parametrize(
    "arguments",
    [
        ["in/a.png", "-o", "in/a.png"],
        ["in/a.png", "-o", "in"],
        ["in", "-o", "in/"],
        ["in/a.png", "-o", "new/../in/"],
        ["in", "-o", "linked"],
        ["in/a.png", "-o", "soft.png"],
        ["in/a.png", "-o", "hard.png"],
        ["in/a.webp", "in/a.webp.png", "-o", "in"],
        ["in/a.webp", "in/broken/a.webp.png", "-o", "in/broken"],
    ],
    ids=" ".join,
)
def test_no_input_is_overwritten(tmp_path, rng, arguments):
    (tmp_path / "in/broken").mkdir(parents=True)
    (tmp_path / "in/broken/a.webp.png").write_text("It is an input, though it can't be read.")
    for name in ("a.png", "a.webp", "a.webp.png"):
        save(rng, tmp_path / "in" / name)
    (tmp_path / "linked").symlink_to("in")
    (tmp_path / "soft.png").symlink_to("in/a.png")
    (tmp_path / "hard.png").hardlink_to(tmp_path / "in/a.png")

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = files()
    lines, messages = run(*arguments, "--no-draw", cwd=tmp_path, status=2)
    assert not lines and "would overwrite the input" in messages and files() == before


def test_two_inputs_of_one_name_get_no_one_output(tmp_path, rng):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        save(rng, tmp_path / folder / "1.png")
    _, messages = run("a", "b", "-o", "out", "--no-draw", cwd=tmp_path, status=2)
    assert "a/1.png and b/1.png would both be saved" in messages and not (tmp_path / "out").exists()


def test_two_outputs_may_not_be_links_to_one_file(tmp_path, rng):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/1.png").touch()
    (tmp_path / "out/2.png").symlink_to("1.png")
    for name in ("1.png", "2.png"):
        save(rng, tmp_path / name)
    assert "would both be saved" in run(".", "-o", "out", "--no-draw", cwd=tmp_path, status=2)[1]


def test_a_photo_that_cannot_be_saved(tmp_path, rng):
    for name in ("1.png", "2.png"):
        save(rng, tmp_path / name)
    (tmp_path / "out/1.png").mkdir(parents=True)
    lines, messages = run(".", "-o", "out", "--no-draw", cwd=tmp_path, status=1)
    assert [line.get("output") for line in lines] == [None, "out/2.png"] and "./1.png: " in messages


@pytest.mark.full
@pytest.mark.parametrize("name", ["fastestdet", "ssd-mobilenet", "yunet"])
def test_a_real_model_finds_the_same_in_a_turned_photo(tmp_path, name):
    """The model of free size also meets other sizes in between."""
    photo = Image.open(SKIMAGE / "astronaut.png").crop((0, 0, 500, 380))
    photo.save(tmp_path / "0.jpg", quality=95)
    photo.resize((1, 1)).save(tmp_path / "1.png")
    photo.resize((900, 30)).save(tmp_path / "2.png")
    photo.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "3.jpg", quality=95, exif=exif(6))
    (upright, _, _, turned), _ = run(tmp_path, "-o", tmp_path / "out", model=fetched(name))
    best, same = (line["objects"][0] for line in (upright, turned))
    assert best["label"] == same["label"] in ("person", "face") and "track" not in best
    assert same["box"] == pytest.approx(best["box"], abs=10)
    changed = abs(np.asarray(Image.open(turned["output"]), int) - photo).max(2) > 50
    x, y, _, height = map(int, best["box"])
    assert changed[y + height // 2, max(x - 6, 0) : x + 6].any() and changed.mean() < 0.2


@pytest.mark.full
def test_a_models_path_stays_text(tmp_path):
    model = shutil.copytree(fetched("ssd-mobilenet"), tmp_path / 'it\'s my ! "модель" a=b')
    (line,), _ = run(fetched("cats_and_dogs.jpg"), model=f"{model} 'classes=dog,teddy bear'")
    assert {each["label"] for each in line["objects"]} == {"dog"}


@pytest.mark.full
@pytest.mark.parametrize("name", ["yunet", "yolox-nano"])
def test_a_model_of_raw_levels_finds_the_same_in_16_bit_gray(tmp_path, name):
    gray = np.asarray(Image.open(SKIMAGE / "astronaut.png").convert("L"))
    cv2.imwrite(str(tmp_path / "shallow.png"), gray)
    cv2.imwrite(str(tmp_path / "deep.png"), gray.astype("u2") * 257)
    lines, _ = run(tmp_path, model=str(fetched(name)))
    deep, shallow = (np.array([each["box"] for each in line["objects"]]) for line in lines)
    assert len(shallow) and deep == pytest.approx(shallow, abs=1)
