# SPDX-License-Identifier: LGPL-2.1-or-later
"""Results of a model's branch that loses its metas, or that runs at a lower frame rate."""

import pytest
from launching import frames_of, launch, refusal

NETWORK = "gdppay ! gdpdepay"
# It finds one box, over the middle half of each side of its input.
DETECTOR = (
    "nnreduce function=max axes=1,2,3 ! nnreshape shape=1,1,1,1 ! nnresize width=6 height=1 "
    "layout=nchw ! nnreshape shape=1,6 ! nnarith function=mul operand=0 "
    "! nnarith function=add operand=0.25,0.25,0.75,0.75,1,0"
)


def video(width=400, height=200, n_frames=3):
    return (
        f"videotestsrc num-buffers={n_frames} "
        f"! video/x-raw,format=RGB,width={width},height={height},framerate=10/1"
    )


def boxes_of(line):
    return [[each["box"] for each in frame["objects"]] for frame in frames_of(line)]


def through(convert, before="", after="identity", source=None):
    return (
        f"{source or video()} ! tee name=t ! queue ! {before} nnconvert width=8 height=8 {convert} "
        f"! {DETECTOR} ! {after} ! a.tensors t. ! queue ! nnattach name=a"
    )


@pytest.mark.parametrize(
    "convert,box",
    [
        ("fit=letterbox", [100, 0, 200, 200]),
        ("fit=crop", [150, 50, 100, 100]),
        ("fit=stretch", [100, 50, 200, 100]),
    ],
)
def test_geometry_crosses_a_network(convert, box):
    assert boxes_of(through(convert, after=NETWORK)) == [[box]] * 3


def test_a_new_geometry_crosses_a_network():
    source = f"{video(400, 200)} ! c. {video(200, 400)} ! c. concat name=c"
    boxes = boxes_of(through("fit=letterbox", after=NETWORK, source=source))
    assert boxes == [[[100, 0, 200, 200]]] * 3 + [[[0, 100, 200, 200]]] * 3


def test_video_with_results_crosses_a_network_without_warnings():
    assert not launch(f"-q {through('')} ! nntrack ! {NETWORK} ! fakesink").stderr


def test_tiles_that_have_lost_their_geometry_are_refused():
    assert "lost their geometry meta" in refusal(through("tiles=2x1", after=NETWORK))


def two_cameras(fit, other, route):
    """The boxes are those of the first camera, which is 400x200."""
    branch = f"nnconvert width=8 height=8 fit={fit} ! {DETECTOR}"
    return (
        f"{video()} ! tee name=t ! queue ! {branch} ! b.sink_0 {other} ! {branch} ! b.sink_1 "
        f"nnbatch name=b ! {route} ! a.tensors t. ! queue ! nnattach name=a"
    )


UNBATCH_AFTER = f"{NETWORK} ! nnunbatch name=u u.src_0"


@pytest.mark.parametrize(
    "fit,other,route,box",
    [
        ("letterbox", video(), UNBATCH_AFTER, [100, 0, 200, 200]),
        ("stretch", video(200, 400), UNBATCH_AFTER, [100, 50, 200, 100]),
        ("letterbox", video(200, 400), f"nnunbatch name=u u.src_0 ! {NETWORK}", [100, 0, 200, 200]),
    ],
)
def test_a_batch_s_geometry_crosses_a_network(fit, other, route, box):
    assert boxes_of(two_cameras(fit, other, route)) == [[box]] * 3


def test_a_batch_that_has_lost_different_geometries_is_refused():
    line = two_cameras("letterbox", video(200, 400), UNBATCH_AFTER)
    assert "lost their geometry meta" in refusal(line)


def test_a_short_clip_s_only_result_lasts_as_the_branch_s_frame_rate_says():
    slow = "videorate ! video/x-raw,framerate=1/10 !"
    line = through("fit=stretch", before=slow, source=video(n_frames=40))
    assert boxes_of(line) == [[[100, 50, 200, 100]]] * 40
