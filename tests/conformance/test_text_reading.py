# SPDX-License-Identifier: LGPL-2.1-or-later
"""Lines of text as a recognizer gets them, and its planted scores as they become text and votes."""

import ctypes
import io
import itertools
import unicodedata

import cv2
import numpy as np
import pytest
from elements import Refused, run
from pictures import Frame
from results import blank, floats, line, planted, quoted, saved, stage
from scipy import ndimage
from test_schedule import INPUT, box, clip, detector, infer, results

LETTERS = "ABC123é京"


def dictionary(text):
    return f"dictionary={saved(text.encode(), '.txt')}"


DICTIONARY = dictionary("\n".join(LETTERS))


def spelled(path, score=0.9, letters=LETTERS + " "):
    """The scores whose best path is this, where _ is the blank."""
    scores = np.full((1, len(path), len(letters) + 1), (1 - score) / len(letters), "float32")
    scores[0, range(len(path)), [("_" + letters).index(each) for each in path]] = score
    return scores


def read(scores, attach=DICTIONARY, **more):
    model = planted(scores, **more)
    return line(stage("width=8 height=8", model, f"task=read-text {attach}"), blank(8, 8))


@pytest.mark.parametrize(
    "path, text",
    [("_AA_A_BBC__", "AABC"), ("京é  1_", "京é 1"), (" _A_ ", "A"), ("____", None), ("_ _", None)],
)
def test_repeats_and_then_blanks_are_left_out(path, text):
    assert read(spelled(path)).get("text") == text


@pytest.mark.parametrize("n_letters", [3, 40, 1001])
@pytest.mark.parametrize("form", ["probabilities", "logits", "float16", "batch in the middle"])
def test_random_scores_give_the_best_path(rng, n_letters, form):
    letters = [chr(0x4E00 + i) for i in range(n_letters)]
    logits = rng.normal(0, 4, (60, n_letters + 1)).astype("float32")
    logits[rng.random(60) < 0.4, 0] += 9
    logits = np.repeat(logits, rng.integers(1, 3, 60), 0)
    scores = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
    scores = scores.astype("float16") if form == "float16" else scores
    firsts = [next(steps) for _, steps in itertools.groupby(scores, np.argmax)]
    kept = [step for step in firsts if step.argmax()]
    given = {"logits": logits[None], "batch in the middle": scores[:, None]}.get(form, scores[None])
    attach = dictionary("\n".join(letters)) + " space-class=false text-threshold=0"
    found = read(given, attach + " activation=softmax" * (form == "logits"))
    assert found["text"] == "".join(letters[step.argmax() - 1] for step in kept)
    assert found["text_score"] == pytest.approx(np.max(kept, 1).mean(dtype=float), abs=1e-4)


def test_text_under_the_threshold_is_dropped():
    assert "text" not in read(spelled("AB", 0.45))
    assert read(spelled("AB", 0.45), f"{DICTIONARY} text-threshold=0.4")["text"] == "AB"


def test_a_file_outranks_the_models_own_dictionary():
    own = {"character": "\n".join("abcdefgh")}
    assert read(spelled("AC 京"), "", metadata=own)["text"] == "ac h"
    assert read(spelled("AC 京"), metadata=own)["text"] == "AC 京"


@pytest.mark.parametrize(
    "text",
    [
        '\ufeffA\r\n#\r\n\u3000\r\n"\r\n',
        'A\r#\r\u3000\r"',
        '\nA \n\n\t#\n\u3000\n"\n\n\n',
        'A\n#\n\u3000\n"\n \n',
    ],
)
def test_a_dictionary_as_users_save_it(text):
    scores = spelled('A#\u3000 "', letters='A#\u3000" ')
    assert read(scores, dictionary(text))["text"] == 'A#\u3000 "'


@pytest.mark.parametrize("entries", [" AB", "A B", "AB "])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_space_is_an_entry(entries, ending):
    attach = dictionary("".join(entry + ending for entry in entries))
    assert read(spelled("B A", letters=entries + " "), attach)["text"] == "B A"
    assert read(spelled("B A", letters=entries), f"{attach} space-class=false")["text"] == "B A"


def test_a_script_that_runs_from_the_right_comes_out_as_it_is_typed():
    letters = "אבג12.AB "
    found = read(spelled("AB ג 1.2 בא", letters=letters), dictionary("\n".join(letters)))
    assert found["text"] == "אב 1.2 ג AB"


def as_displayed(text):
    """By FriBidi, which Pango brings."""
    visual, from_the_right = ctypes.create_unicode_buffer(len(text)), ctypes.c_uint32(0x111)
    log2vis = ctypes.CDLL("libfribidi.so.0").fribidi_log2vis
    assert log2vis(text, len(text), ctypes.byref(from_the_right), visual, None, None, None)
    return visual.value


@pytest.mark.parametrize(
    "typed",
    [
        "רחוב 12 34",
        "הנחה 50% היום",
        "מחיר ₪19.90 (כולל מס)",
        "רכב 123-45-678",
        "פתוח 08:00 - 17:30",
        "דגם Pixel 7 Pro חדש!",
        "דגם 4K חדש",
        "סוללה Li 80% מלאה",
        "رقم ١٢ ٣٤",
        "خصم 50% [جديد]",
        "السعر 3.5 ريال",
    ],
)
def test_what_is_displayed_from_the_right_comes_out_as_it_was_typed(typed):
    # FriBidi joins Arabic letters into presentation forms, which a dictionary doesn't hold.
    shown = unicodedata.normalize("NFKC", as_displayed(typed))
    letters = "".join(sorted(set(shown)))
    scores = spelled("_".join(shown), letters=letters + " ")
    assert read(scores, dictionary("\n".join(letters)))["text"] == typed


@pytest.mark.parametrize(
    "attach, message",
    [
        (dictionary("\n".join(LETTERS[1:])), "has 7 entries, and the model's 10 classes need 8"),
        (dictionary("\n".join(LETTERS + "D")), "has 9 entries.*space-class=false"),
        (dictionary("\n".join(LETTERS + "DE")), "has 10 entries"),
        (f"{DICTIONARY} space-class=false", "has 8 entries.*need 9"),
        (dictionary(LETTERS), "has 1 entries"),
        (dictionary("\n".join(["<blank>", *LETTERS[1:]])), "must not list the blank"),
        (dictionary("\n\n"), "no entries"),
        (dictionary("A" * 2000), "one character on each line"),
        (f"dictionary={saved(LETTERS.encode('utf-16'))}", "not valid UTF-8"),
        ("dictionary=/no/such/keys.txt", "keys.txt.*no such file"),
        ("", "lists no characters: set dictionary"),
        ("labels=coco80", "labels has no meaning.*set dictionary"),
        (f"{DICTIONARY} activation=sigmoid", "activation=softmax"),
    ],
)
def test_wrong_settings_are_refused(attach, message):
    with pytest.raises(Refused, match=message):
        read(spelled("AB"), attach)


@pytest.mark.parametrize(
    "scores, message",
    [
        (np.log(spelled("_A")), "set activation=softmax"),
        (spelled("_A") * 5, "set activation=softmax"),
        (spelled("_A") * floats([1], [np.nan]), "NaN"),
        (np.zeros((1, 1, 32, 10), "float32"), "needs scores of .1, steps, classes"),
        (np.zeros((1, 10), "float32"), "needs scores of .1, steps, classes"),
    ],
)
def test_wrong_scores_are_refused(scores, message):
    with pytest.raises(Refused, match=message):
        read(scores)


LINES = "regions=true fit=text-line width=64 height=16 size-multiple=8 pad-value=0 pixel-scale=1"


def test_each_line_has_its_own_width(rng):
    picture = rng.integers(1, 256, (24, 8208, 3))
    widths = [20, 100, 64, 65, 8192, 20]
    step = Frame.of(picture, "RGB").step(regions=[[9, 5, width, 16, "a"] for width in widths])
    outputs = run(f"nnconvert {LINES} ! npyenc", step, step).outputs
    tensors = [np.load(io.BytesIO(each.data))[0].transpose(1, 2, 0) for each in outputs]
    assert [each.shape[1] for each in tensors] == [64, 104, 64, 72, 8192, 64] * 2
    for tensor, width in zip(tensors, widths * 2, strict=True):
        assert abs(tensor[:, :width] - picture[5:21, 9 : 9 + width]).max() < 0.1
        assert not tensor[:, width:].any()


@pytest.mark.parametrize("fixed, expected", [(None, 8192), (40, 40), (96, 96)])
def test_a_line_is_squeezed_into_a_fixed_width_or_the_limit(fixed, expected):
    caps = f' ! capsfilter caps="other/tensors,dimensions={fixed}:16:3:1"' if fixed else ""
    step = Frame.of(np.full((8, 6000, 3), 9), "RGB").step(regions=[[0, 0, 6000, 8, "a"]])
    (output,) = run(f"nnconvert {LINES}{caps}", step).outputs
    assert output.picture.shape == (16, expected, 3) and output.picture.min() > 8.9


TURNS = {
    "identity": lambda picture: picture,
    "90r": np.rot90,
    "180": lambda picture: picture[::-1, ::-1],
    "horiz": np.fliplr,
    "ul-lr": lambda picture: picture.transpose(1, 0, 2),
}


@pytest.mark.parametrize("direction", TURNS)
@pytest.mark.parametrize("degrees", [-40, 10, 90, 100])
def test_a_detected_line_is_cut_upright(rng, direction, degrees):
    """The frame is turned or mirrored, and so is what the detector finds in the upright picture. A
    tall line is read downwards."""
    picture = ndimage.gaussian_filter(rng.uniform(-500, 755, (160, 160, 3)), (3, 3, 0)).round()
    scores = np.zeros((160, 160), "float32")
    cv2.fillPoly(scores, [np.int32(cv2.boxPoints(((80, 80), (110, 10), degrees)))], 1)
    model = planted(scores[None, None])
    upright = line(stage("", model, "task=detect-text"), blank(160, 160))
    x, y, *sides, _ = upright["objects"][0]["rotated"]
    turn = f"video-direction={direction}"
    launch = (
        f"{stage(turn, model, 'task=detect-text')} ! nnconvert {LINES} region-align=angle {turn}"
    )
    (output,) = run(launch, Frame.of(TURNS[direction](picture.clip(0, 255)), "RGB").step()).outputs
    width = int(np.ceil(16 * max(sides) / min(sides)))
    along = ((np.arange(width) + 0.5) / width - 0.5) * max(sides)
    down = ((np.arange(16)[:, None] + 0.5) / 16 - 0.5) * min(sides)
    at = (along + 1j * down) * np.exp(1j * np.radians(degrees)) + x - 0.5 + 1j * (y - 0.5)
    expected = cv2.remap(np.float32(picture), np.float32(at.real), np.float32(at.imag), 1)
    assert abs(output.picture[:, :width] - expected).mean() < 1.5 < expected.std() / 10


def test_a_line_is_sent_again_upside_down(rng):
    scores = np.zeros((1, 1, 64, 64), "float32")
    scores[..., 20:30, 15:40] = 1
    finder = stage("", planted(scores), "task=detect-text")
    launch = f"{finder} ! nnconvert {LINES} region-align=angle upside-down=true"
    step = Frame.of(rng.integers(1, 256, (64, 64, 3)), "RGB").step()
    upright, turned = (output.picture for output in run(launch, step).outputs)
    width = np.count_nonzero(upright[0, :, 0])
    assert 20 < width < 64 and not turned[:, width:].any()
    assert abs(turned[:, :width] - upright[::-1, width - 1 :: -1]).max() < 2


@pytest.mark.parametrize(
    "readings, expected",
    [
        ([(("AB", 0.8), ("CA", 0.99))], ["CA"]),
        ([(("", 0.9), ("CA", 0.95))], ["CA"]),
        ([(("", 0.9), ("CA", 0.8))], [None]),
        ([(("AB", 0.99), ("CA", 0.999))], ["AB"]),
        ([(("AB", 0.8), ("CA", 0.92))], ["AB"]),
        # A number is turned only by the other lines, and only if it isn't clear itself.
        ([(("12", 0.8), ("21", 0.99))], ["12"]),
        ([(("12", 0.99), ("21", 0.99)), (("AB", 0.8), ("CA", 0.99))], ["21", "CA"]),
        ([(("13", 0.99), ("C1", 0.7)), (("AB", 0.8), ("CA", 0.99))], ["13", "CA"]),
        (
            [(("12", 0.9), ("21", 0.99)), (("AB", 0.8), ("CA", 0.99)), (("A", 0.99), ("", 0.9))],
            ["12", "CA", "A"],
        ),
    ],
)
def test_the_choice_between_a_lines_two_readings(readings, expected):
    lines = np.zeros((1, 1, 96, 64), "float32")
    for i in range(len(readings)):
        lines[..., 10 + 30 * i : 16 + 30 * i, 20:44] = 1
    first, *rest = ([spelled(f"{text:_<3}", score)] for pair in readings for text, score in pair)
    finder = stage("", planted(lines), "task=detect-text")
    convert = f"{LINES} region-align=angle upside-down=true"
    reader = stage(convert, planted(*first, then=rest), f"task=read-text {DICTIONARY}", name="b")
    found = line(f"{finder} ! {reader}", blank(64, 96))["objects"]
    assert [each.get("text") for each in found] == expected


def plate_reader(paths, boxes=None, settings="per-track=true"):
    outputs = [[spelled(path.ljust(8, "_"))] for path in paths]
    second = infer(outputs, f"{INPUT} task=read-text regions=true {DICTIONARY} {settings}")
    return f"{detector([[each] for each in boxes or [box()]])} ! nntrack ! {second}"


def texts(launch, count):
    return [frame["objects"][0].get("text") for frame in results(launch, clip(count))]


@pytest.mark.native
def test_a_misreading_or_an_unreadable_frame_is_outvoted():
    frames = results(plate_reader(["AB1", "AB1", "A31", "", "AB1", "AB1", "AB1", "C"]), clip(12))
    assert [frame["objects"][0]["text"] for frame in frames] == ["AB1"] * 12
    scores = [frame["objects"][0]["text_score"] / 0.9 for frame in frames]
    assert scores == pytest.approx([1, 1, 2 / 3, 2 / 3, 3 / 4, 4 / 5] + [5 / 6] * 6, abs=1e-5)


@pytest.mark.native
def test_a_settled_text_that_changes_is_noticed():
    """The model rests for nine frames after the third answer, and the third new one ties."""
    assert texts(plate_reader(["12"] * 3 + ["13"] * 20), 30) == ["12"] * 14 + ["13"] * 16


@pytest.mark.native
def test_a_plate_that_the_frames_edge_cuts_keeps_its_whole_text():
    boxes = [box(center=(x, 0.5)) for x in [0.23] * 3 + [0.28] * 15 + [0.23] * 52]
    paths = ["B1"] * 3 + ["AB1"] * 3 + ["B1"] * 20
    assert texts(plate_reader(paths, boxes), 70) == ["B1"] * 12 + ["AB1"] * 58


@pytest.mark.native
def test_nninfers_threshold_is_the_texts():
    found = [texts(plate_reader(["A"], settings=f"threshold={x}"), 1) for x in (0.85, 0.95)]
    assert found == [["A"], [None]]


@pytest.mark.native
@pytest.mark.parametrize("label, kept", [("text", 0), ("plate", 1)])
def test_only_the_text_detectors_objects_go_if_they_cannot_be_read(label, kept):
    model = quoted(planted(spelled("__")))
    second = f"nninfer element={model} family=ppocr-rec {DICTIONARY} region-type={label}"
    (frame,) = results(f"{detector([[box()]], f'label-names={label}')} ! {second}", clip(1))
    assert len(frame["objects"]) == kept
