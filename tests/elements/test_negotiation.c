// SPDX-License-Identifier: LGPL-2.1-or-later
/* Caps in both directions, and the errors, in whole pipelines. */
#include "tests/support/suite.h"

#define CAMERA                                                                                     \
    "videotestsrc num-buffers=2 ! video/x-raw,format=NV12,width=64,height=48,framerate=30/1 ! "
#define SOURCE(fields)                                                                             \
    "fakesrc num-buffers=2 sizetype=fixed sizemax=24 filltype=zero ! "                             \
    "other/tensors,format=static,framerate=30/1," fields " ! "
#define SIX SOURCE("num_tensors=1,types=float32,dimensions=(string)3:2")

/* What NNStreamer 2.7's elements answer to a caps query, and what they send. */
#define ANY_RATE "framerate=(fraction)[0/1,2147483647/1]"
#define TAKES(type, dimensions)                                                                    \
    "other/tensor," ANY_RATE ",dimension=(string)" dimensions ",type=" type ";"                    \
    "other/tensors,format=static," ANY_RATE ",num_tensors=1,dimensions=(string)" dimensions        \
    ",types=" type ";"
#define TENSOR_FILTER(takes)                                                                       \
    "capsfilter caps=\"" takes "other/tensors,format=flexible," ANY_RATE "\""
#define TENSOR_SINK                                                                                \
    "capsfilter caps=\"other/tensor," ANY_RATE                                                     \
    ";other/tensors,format={static,flexible,sparse}," ANY_RATE "\""
#define FILTER_SENDS                                                                               \
    "fakesrc num-buffers=2 sizetype=fixed sizemax=26 filltype=zero ! other/tensors,format=static," \
    "num_tensors=2,framerate=30/"                                                                  \
    "1,dimensions=(string)\"10:1\\,4\",types=(string)\"uint8\\,float32\" ! "

/* A line, and fields that the source pad of its element `e` must have. */
static const char *const agreements[][2] = {
    {CAMERA "nnconvert name=e", "format=static,num_tensors=1,types=float32,dimensions=64:48:3:1,"
                                "framerate=30/1,layout=nchw,color=rgb"},
    {CAMERA "nnconvert name=e video-direction=90r color=gray", "dimensions=48:64:1:1"},
    {CAMERA "nnconvert name=e recipe=imagenet ! other/tensors,dimensions=3:20:10:1,types=float16",
     "layout=nhwc,types=float16"},
    {CAMERA "nnconvert name=e ! other/tensors,dimensions=(string)28:28",
     "dimensions=(string)28:28,color=gray"},
    {CAMERA "nnconvert name=e ! other/tensors,dimensions=8:9:3:1:1:1:1:1:1:1", "layout=nchw"},
    {CAMERA "nnconvert name=e ! other/tensors,dimensions=3:9:3:1,layout=nhwc,color=bgr,note=kept",
     "color=bgr,note=kept"},
    {CAMERA "nnconvert name=e dtype=int8 ! other/tensors,types={(string)uint8,(string)int8}",
     "types=int8,zero-point=-128"},
    {CAMERA
     "nnconvert name=e recipe=imagenet ! other/tensors,types=int8,quant-scale=0.02,zero-point=-14",
     "quant-scale=0.02"},
    {CAMERA "nnconvert name=e ! nnbatchnorm statistics=batch ! nntranspose perm=0,2,3,1 ! "
            "other/tensors,dimensions=3:20:10,types=float16",
     "dimensions=20:10:3:1,types=float32"},
    {CAMERA
     "nnconvert name=e ! nntranspose perm=0,2,3,1 ! other/tensors,dimensions=3:20:10:1,types=uint8",
     "types=uint8"},
    {CAMERA "nnconvert name=e ! nnpad pads=0,0,1,2,0,0,1,2 ! nnspacetodepth block-size=2 ! "
            "other/tensors,dimensions=10:5:12:1",
     "dimensions=16:8:3:1"},
    {CAMERA "nnconvert name=e ! nnlayernorm axis=1 emit-stats=true ! "
            "other/tensors,dimensions=(string)8:9:3:1.1.1",
     "dimensions=8:9:3:1"},
    {CAMERA "nnconvert ! nnlayernorm name=e axis=2 emit-stats=true",
     "num_tensors=3,dimensions=(string)\"64:48:3:1,3:1,3:1\",layout=nchw"},
    {CAMERA "nnconvert name=e ! nnbatch frames=2 ! other/tensors,dimensions=8:9:3:2",
     "dimensions=8:9:3:1"},
    {SIX "nnsoftmax name=e ! capsfilter "
         "caps=\"other/tensors,dimensions=3:2:1:1;other/tensors,dimensions=(string)3:2\"",
     "dimensions=(string)3:2"},
    {SIX "nnsoftmax name=e axis=0 ! other/tensors,dimensions=3:2:1:1", "dimensions=3:2:1:1"},
    {SOURCE("types=(string)float32.uint8,dimensions=(string)2:2.8") "nncast name=e tensor=1",
     "types=(string)\"float32,float32\",dimensions=(string)\"2:2,8\""},
    {CAMERA "nnconvert name=e ! " TENSOR_FILTER(TAKES("uint8", "3:224:224:1")),
     "types=uint8,dimensions=3:224:224:1,layout=nhwc"},
    {CAMERA "nnconvert name=e ! nnbatchnorm statistics=batch ! " TENSOR_FILTER(
         TAKES("float32", "96:64:3") TAKES("float32", "96:64:3:1")),
     "dimensions=96:64:3:1"},
    {FILTER_SENDS "nnsoftmax name=e ! " TENSOR_SINK,
     "types=(string)\"float32,float32\",dimensions=(string)\"10:1,4\""},
};

GST_START_TEST(test_agreement)
{
    g_autofree char *line = g_strconcat(agreements[__i__][0], " ! fakesink", NULL);
    g_autoptr(GstElement) pipeline = launch(line),
                          element = gst_bin_get_by_name(GST_BIN(pipeline), "e");
    g_autoptr(GstPad) pad = gst_element_get_static_pad(element, "src");
    g_autofree char *error = play(pipeline);
    fail_if(error, "%s", error);
    assert_caps(pad, agreements[__i__][1]);
    gst_element_set_state(pipeline, GST_STATE_NULL);
}
GST_END_TEST

/* A line, and a part of the first error on its bus. */
static const char *const refusals[][2] = {
    {CAMERA "nnconvert std=0.2,0,0.2", "std 0.2,0,0.2 holds 0"},
    {CAMERA "nnconvert mean=0.5,half,0.5", "mean holds \"half\" as item 2"},
    {CAMERA "nnconvert mean=\"0,5 0,5\"", "mean holds \"5 0\""},
    {CAMERA "nnconvert width=100 ! " TENSOR_FILTER(TAKES("uint8", "3:224:224:1")),
     "width is 100, but downstream needs 224"},
    {CAMERA "nnconvert mean=1,2", "mean has 2 numbers"},
    {CAMERA "nnconvert mean=1,2,3 color=gray", "gray output has 1 channel"},
    {CAMERA "nnconvert width=16385", "width 16385 is outside the limit"},
    {CAMERA "nnconvert width=16384 height=16384", "over the limit of 1 GiB"},
    {CAMERA "nnconvert n-threads=-1", "n-threads -1"},
    {CAMERA "nnconvert dtype=float64", "dtype float64 is none of"},
    {CAMERA "nnconvert colorimetry=pal", "colorimetry \"pal\" is unknown"},
    {CAMERA "nnconvert regions=true", "regions=true needs a size"},
    {CAMERA "nnconvert config=/nowhere", "config \"/nowhere\": no such file"},
    {CAMERA "nnconvert recipe=imagenet dtype=uint8",
     "give quant-scale and zero-point, or drop mean and std"},
    {CAMERA "nnconvert dtype=uint8 quant-scale=0.1 zero-point=-1",
     "zero-point -1 is outside 0..255"},
    {CAMERA "nnconvert width=100 ! other/tensors,dimensions=224:224:3:1",
     "width is 100, but downstream needs 224"},
    {CAMERA "nnconvert dtype=int8 ! other/tensors,types=float32",
     "dtype is int8, but downstream needs float32"},
    {CAMERA "nnconvert color=rgb ! other/tensors,color=bgr",
     "color is rgb, but downstream needs bgr"},
    {CAMERA "nnconvert dtype=int8 quant-scale=0.5 ! other/tensors,quant-scale=0.25",
     "quant-scale is 0.5, but downstream needs 0.25"},
    {CAMERA "nnconvert ! other/tensors,dimensions=3:224:3:1", "1x3x224x3 reads both"},
    {CAMERA "nnconvert ! other/tensors,dimensions=8:8:5:1", "1x5x8x8 is no image"},
    {CAMERA "nnconvert ! other/tensors,dimensions=8:8:3:4", "put nnbatch in between"},
    {CAMERA "nnconvert ! other/tensors,dimensions=1000:1", "dimensions=(string)1000:1"},
    {CAMERA "nnconvert width=100 ! nnlayernorm ! other/tensors,dimensions=224:224:3:1",
     "width is 100, but downstream needs 224"},
    {CAMERA "nnconvert recipe=imagenet ! queue ! nntranspose ! other/tensors,types=uint8",
     "give quant-scale and zero-point"},
    {CAMERA "nnconvert ! nnslice starts=1 axes=3 ! other/tensors,dimensions=224:224:3:1",
     "1x3x48x63, but downstream needs 1x3x224x224"},
    {CAMERA "nnconvert ! nnlayernorm axis=4", "axis 4 is outside -4..3 for shape 1x3x48x64"},
    {CAMERA "nnconvert ! nnbatchnorm mean=1,2 variance=1", "mean has 2 numbers"},
    {"fakesrc num-buffers=1 ! video/x-raw,format=GRAY8,width=16385,height=1,framerate=1/1 ! "
     "nnconvert",
     "limit of 16384"},
    {"fakesrc num-buffers=1 ! video/x-raw,format=GRAY8,width=4,height=4,framerate=1/1 ! nnconvert",
     "buffer's size of 0 bytes"},
    {"fakesrc num-buffers=1 ! nnsoftmax", "no caps"},
    {SOURCE("types=float32,dimensions=(string)5") "nnsoftmax",
     "size of 24 bytes, and its caps' float32 5 must have 20"},
    {SOURCE("types=float32,dimensions=6") "nnsoftmax", "dimensions=(string)"},
    {SOURCE("types=float32") "npyenc", "no dimensions"},
    {SOURCE("types=float,dimensions=(string)6") "nnsoftmax", "\"float\", which is none of"},
    {SOURCE("types=float32,dimensions=(string)6:0") "nnsoftmax", "holds \"0\""},
    {SOURCE("types=float32,dimensions=2:2:2:2:2:2:2:2:2") "nnsoftmax", "limit of 8 axes"},
    {SOURCE("types=uint8,dimensions=65536:65536:65536:65536") "nnsoftmax", "limit of 1 GiB"},
    {SOURCE("num_tensors=17") "nnsoftmax", "17 tensors, outside the limit of 1..16"},
    {SOURCE("num_tensors=2,types=float32,dimensions=(string)6") "nnsoftmax", "gives 1 tensors"},
    {SIX "nnsoftmax tensor=1", "tensor 1 is outside 0..0"},
    {SIX "nnsoftmax dtype=int8", "int8 output needs a scale"},
    {SIX "nnsoftmax input-quant-scale=-1", "input-quant-scale -1"},
    {SIX "nnlayernorm prefix=norm", "needs weights"},
    {SIX "nnpreview min=1 max=1", "min 1 and max 1"},
    {SIX "nnlabels top-k=0", "top-k 0"},
    {SIX "nnbatch frames=0", "frames 0"},
    {SIX "b. " SOURCE("types=float32,dimensions=(string)2:3") "nnbatch name=b",
     "one shape and type"},
    {SIX "a.tensors " CAMERA "nnattach name=a", "must be nndetect's"},
};

GST_START_TEST(test_refusal)
{
    g_autofree char *line = g_strconcat(refusals[__i__][0], " ! fakesink", NULL);
    g_autoptr(GstElement) pipeline = launch(line);
    g_autofree char *error = play(pipeline);
    assert_contains(error, refusals[__i__][1]);
    gst_element_set_state(pipeline, GST_STATE_NULL);
}
GST_END_TEST

static const char *const spellings[] = {"1,2",    " 1 , 2 ",    "[1, 2]",
                                        "(1,2,)", "<1.0,+2e0>", "\uFEFF1,\r\n2\r\n"};

GST_START_TEST(test_list_as_users_type_it)
{
    g_autoptr(Rig) rig = rig_new("nnarith name=e function=add", NULL);
    g_object_set(rig_element(rig), "operand", spellings[__i__], NULL);
    gst_harness_set_src_caps_str(rig->harness, TENSORS("float32", "2"));
    assert_floats(rig_run(rig, FLOATS(10, 20)), 11, 22);
}
GST_END_TEST

GST_START_TEST(test_a_bad_setting_still_offers_caps_and_is_reported_once)
{
    g_autoptr(Rig) rig = rig_new("nnlayernorm gamma=x", TENSORS("float32", "2"));
    g_autoptr(GstCaps) offered = gst_pad_peer_query_caps(rig->harness->srcpad, NULL);
    fail_if(gst_caps_is_empty(offered));
    for (int i = 0; i < 3; i++)
        fail_unless_equals_int(gst_harness_push(rig->harness, FLOATS(1, 2)),
                               GST_FLOW_NOT_NEGOTIATED);
    assert_message(rig->bus, GST_MESSAGE_ERROR, "gamma holds \"x\"");
    assert_message(rig->bus, GST_MESSAGE_ERROR, NULL);
}
GST_END_TEST

GST_START_TEST(test_downstream_asks_for_another_size)
{
    g_autoptr(Rig) rig = rig_new("nnconvert ! nnlayernorm", VIDEO("GRAY8", 8, 8));
    for (int side = 4; side < 7; side++) {
        g_autofree char *caps = g_strdup_printf("other/tensors,dimensions=%d:%d:1:1", side, side);
        gst_harness_set_sink_caps_str(rig->harness, caps);
        g_autoptr(GstBuffer) output = rig_run(rig, buffer_filled(64, 1));
        fail_unless_equals_int(gst_buffer_get_size(output), 4 * side * side);
    }
}
GST_END_TEST

GST_START_TEST(test_tiled_layouts_are_not_offered)
{
    g_autoptr(Rig) rig = rig_new("nnconvert", NULL);
    g_autoptr(GstCaps) camera = gst_caps_from_string(
        "video/x-raw(memory:DMABuf),format=DMA_DRM,drm-format={NV12:0x0700000000000004,NV12}");
    g_autoptr(GstCaps) taken = gst_pad_peer_query_caps(rig->harness->srcpad, camera);
    fail_unless_equals_string(
        gst_structure_get_string(gst_caps_get_structure(taken, 0), "drm-format"), "NV12");
}
GST_END_TEST

GST_START_TEST(test_an_uncommon_format_stays_on_offer_for_another_branch)
{
    g_autofree char *line =
        g_strdup_printf("videotestsrc ! capsfilter name=in "
                        "caps=\"video/x-raw,format=Y41B;video/x-raw,format=YUY2\" "
                        "! %s nnconvert ! fakesink",
                        __i__ ? "tee name=t ! fakesink t. !" : "");
    g_autoptr(GstElement) pipeline = launch(line);
    g_autoptr(GstCaps) uncommon = gst_caps_from_string("video/x-raw,format=Y41B");
    g_autoptr(GstCaps) offered =
        gst_pad_peer_query_caps(GST_ELEMENT(named(pipeline, "in"))->srcpads->data, NULL);
    g_autoptr(GstCaps) preferred = gst_caps_copy_nth(offered, 0);
    fail_if(gst_caps_can_intersect(preferred, uncommon));
    fail_unless_equals_int(gst_caps_can_intersect(offered, uncommon), __i__);
}
GST_END_TEST

SUITE("negotiation",
      tcase_add_loop_test(tests, test_an_uncommon_format_stays_on_offer_for_another_branch, 0, 2),
      ADD_EACH(test_agreement, agreements), ADD_EACH(test_refusal, refusals),
      ADD_EACH(test_list_as_users_type_it, spellings),
      ADD(test_a_bad_setting_still_offers_caps_and_is_reported_once),
      ADD(test_downstream_asks_for_another_size), ADD(test_tiled_layouts_are_not_offered))
