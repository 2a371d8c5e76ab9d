// SPDX-License-Identifier: LGPL-2.1-or-later
/* GStreamer's own analytics metas and tensor decoders. */
#include <glib/gstdio.h>
#include <gst/analytics/analytics.h>

#include "gst/nn/nn.h"
#include "tests/support/suite.h"

/* The one detection that the line puts on a frame of 200x100 is a box of 40x20 at 30,50. */
static void check_detection(const char *line, const char *caps, GstBuffer *tensor,
                            const char *label)
{
    g_autofree char *whole =
        g_strdup_printf("appsrc name=model format=time ! e.tensors videotestsrc num-buffers=1 ! %s "
                        "! e.video %s ! appsink name=sink",
                        VIDEO("RGB", 200, 100), line);
    g_autoptr(GstElement) pipeline = launch(whole);
    g_autoptr(GstElement) model = gst_bin_get_by_name(GST_BIN(pipeline), "model");
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    g_autoptr(GstSample) sample = NULL;
    GstFlowReturn flow = GST_FLOW_OK;
    gst_util_set_object_arg(G_OBJECT(model), "caps", caps);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_signal_emit_by_name(model, "push-buffer", at_time(tensor, 0), &flow);
    gst_buffer_unref(tensor);
    g_signal_emit_by_name(sink, "try-pull-sample", 30 * GST_SECOND, &sample);
    assert_message(GST_ELEMENT_BUS(pipeline), GST_MESSAGE_ERROR, NULL);
    gst_element_set_state(pipeline, GST_STATE_NULL);

    GstAnalyticsRelationMeta *meta =
        gst_buffer_get_analytics_relation_meta(gst_sample_get_buffer(sample));
    GstAnalyticsODMtd found;
    gint box[4];
    gfloat score = 0;
    fail_unless(meta && gst_analytics_relation_get_length(meta) == 1);
    fail_unless(gst_analytics_relation_meta_get_od_mtd(meta, 0, &found));
    gst_analytics_od_mtd_get_location(&found, box, box + 1, box + 2, box + 3, &score);
    fail_unless(box[0] == 30 && box[1] == 50 && box[2] == 40 && box[3] == 20 && score == 0.75F);
    fail_unless_equals_string(g_quark_to_string(gst_analytics_od_mtd_get_obj_type(&found)), label);
}

GST_START_TEST(test_nnattach_adds_a_relation_meta)
{
    check_detection("nnattach name=e", TENSORS("float32", "6:1:1"),
                    FLOATS(0.15, 0.5, 0.35, 0.7, 0.75, 7), "7");
}
GST_END_TEST

GST_START_TEST(test_upstream_s_decoder_reads_our_tensors)
{
    g_autofree char *labels = NULL;
    g_close(g_file_open_tmp(NULL, &labels, NULL), NULL);
    fail_unless(g_file_set_contents(labels, "cat\ndog\n", -1, NULL));
    g_autofree char *line =
        g_strdup_printf("nntensormeta name=e ! yolov8tensordec label-file=%s", labels);
    check_detection(line, TENSORS("float32", "2:6:1"),
                    FLOATS(9, 50, 9, 60, 4, 40, 4, 20, 0.1, 0.2, 0.1, 0.75), "dog");
    g_remove(labels);
}
GST_END_TEST

GST_START_TEST(test_nnattach_relates_an_object_s_parts_to_it)
{
    GstHarness *video = gst_harness_new_with_padnames("nnattach", "video", "src");
    GstHarness *tensors = gst_harness_new_with_element(video->element, "tensors", NULL);
    gst_harness_set_src_caps_str(video, VIDEO("GRAY8", 100, 100));
    gst_harness_set_src_caps_str(
        tensors,
        TENSORS("float32,float32,float32,float32,float32",
                "6:1:1,1:1,3:1:1:1,1:1:1,1:1:1:1") ",tensor-names=(string)<rows,angles,keypoints,"
                                                   "mask-coefficients,mask-prototypes>");
    gst_harness_push(tensors,
                     at_time(FLOATS(0.3, 0.5, 0.7, 0.7, 0.75, 7, -1, 0.4, 0.6, 1, 1, 1), 0));
    GstBuffer *first = gst_harness_push_and_pull(video, at_time(buffer_filled(10000, 0), 0));
    gst_harness_teardown(tensors);
    gst_harness_teardown(video);

    g_autoptr(Rig) rig = rig_new("tee name=t ! nnconvert regions=true width=3 height=1 ! e.tensors "
                                 "t. ! nnattach name=e task=classify",
                                 VIDEO("GRAY8", 100, 100));
    gst_harness_push(rig->harness, first);
    g_autoptr(GstBuffer) frame = gst_harness_pull(rig->harness);
    GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(frame);
    GstAnalyticsODMtd object;
    GstAnalyticsMtd part;
    gint box[4];
    gfloat angle = 0, score = 0;
    fail_unless(gst_analytics_relation_get_length(meta) == 4 &&
                gst_analytics_relation_meta_get_od_mtd(meta, 0, &object));
    gst_analytics_od_mtd_get_oriented_location(&object, box, box + 1, box + 2, box + 3, &angle,
                                               &score);
    fail_unless(box[0] == 30 && box[1] == 50 && box[2] == 40 && box[3] == 20 &&
                fabs(angle - (2 * G_PI - 1)) < 1e-5);
    const GstAnalyticsMtdType types[] = {gst_analytics_cls_mtd_get_mtd_type(),
                                         gst_analytics_segmentation_mtd_get_mtd_type(),
                                         gst_analytics_tensor_mtd_get_mtd_type()};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        fail_unless(gst_analytics_relation_meta_get_direct_related(
            meta, 0, GST_ANALYTICS_REL_TYPE_RELATE_TO, types[i], NULL, &part));
    assert_floats(gst_buffer_ref(gst_analytics_tensor_mtd_get_tensor(&part)->data), 40, 60, 1);
}
GST_END_TEST

GST_START_TEST(test_nntrack_relates_a_track_to_the_box_that_it_has_moved)
{
    GstHarness *video = gst_harness_new_with_padnames("nnattach", "video", "src");
    GstHarness *tensors = gst_harness_new_with_element(video->element, "tensors", NULL);
    g_autoptr(Rig) rig = rig_new("nntrack", VIDEO("GRAY8", 100, 100));
    g_autoptr(GstBuffer) frame = NULL;
    gst_harness_set_src_caps_str(video, VIDEO("GRAY8", 100, 100));
    gst_harness_set_src_caps_str(tensors, TENSORS("float32", "6:1:1"));
    for (int i = 0; i < 12; i++) {
        float x = 0.05F * (float)i;
        if (i < 11)
            gst_harness_push(tensors, at_time(FLOATS(x, 0, x + 0.2F, 0.2, 0.75, 7), 100 * i));
        else
            gst_harness_push_event(tensors, gst_event_new_eos());
        gst_clear_buffer(&frame);
        frame = rig_run(
            rig, gst_harness_push_and_pull(video, at_time(buffer_filled(10000, 0), 100 * i)));
    }
    gst_harness_teardown(tensors);
    gst_harness_teardown(video);

    GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(frame);
    GstAnalyticsMtd object, track;
    gint box[4];
    guint64 number = 0;
    GstClockTime first_seen = 1, last_seen = 0;
    gboolean is_lost = TRUE;
    fail_unless(gst_analytics_relation_get_length(meta) == 2 &&
                gst_analytics_relation_meta_get_od_mtd(meta, 0, &object));
    gst_analytics_od_mtd_get_location(&object, box, box + 1, box + 2, box + 3, NULL);
    fail_unless_equals_int(box[0], 55);
    fail_unless(gst_analytics_relation_meta_get_direct_related(
        meta, 0, GST_ANALYTICS_REL_TYPE_RELATE_TO, gst_analytics_tracking_mtd_get_mtd_type(), NULL,
        &track));
    gst_analytics_tracking_mtd_get_info(&track, &number, &first_seen, &last_seen, &is_lost);
    fail_unless(number == 1 && first_seen == 0 && last_seen == GST_SECOND && !is_lost);
}
GST_END_TEST

static GstBuffer *frame_with_another_element_s_objects(void)
{
    GstBuffer *frame = at_time(buffer_filled(10000, 0), 0);
    GstAnalyticsRelationMeta *meta = gst_buffer_add_analytics_relation_meta(frame);
    GstAnalyticsMtd car, plate, colour, bus;
    gst_analytics_relation_meta_add_od_mtd(meta, g_quark_from_string("car"), 10, 20, 40, 30, 0.75F,
                                           &car);
    gst_analytics_relation_meta_add_od_mtd(meta, g_quark_from_string("plate"), 20, 40, 10, 5, 1,
                                           &plate);
    gst_analytics_relation_meta_add_one_cls_mtd(meta, 0.5F, g_quark_from_string("red"), &colour);
    gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, car.id,
                                             colour.id);
    gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_CONTAIN, car.id,
                                             plate.id);
    /* This one is a region of interest too. */
    gst_analytics_relation_meta_add_od_mtd(meta, g_quark_from_string("bus"), 60, 60, 30, 30, 1,
                                           &bus);
    gst_buffer_add_video_region_of_interest_meta(frame, "bus", 60, 60, 30, 30);
    return frame;
}

GST_START_TEST(test_another_element_s_objects_are_read_and_tracked)
{
    g_autoptr(Rig) rig = rig_new("nntrack ! nntrack", VIDEO("GRAY8", 100, 100));
    g_autoptr(GstBuffer) frame = rig_run(rig, frame_with_another_element_s_objects());
    g_autoptr(GstNnResults) results = gst_nn_results_from_buffer(frame);
    g_autofree char *json = g_strdelimit(gst_nn_results_to_json(results), "\"", '\'');
    fail_unless_equals_string(
        json, "{'width':100,'height':100,'objects':[{'id':0,'label':'bus','score':1,'box':[60,60,"
              "30,30],'track':1},"
              "{'id':1,'label':'car','score':0.75,'box':[10,20,40,30],'track':2,'classes':[{'label'"
              ":'red','score':0.5}]},"
              "{'id':2,'parent':1,'label':'plate','score':1,'box':[20,40,10,5],'track':3}],"
              "'events':[{'type':'start','track':1,'label':'bus'},"
              "{'type':'start','track':2,'label':'car'},"
              "{'type':'start','track':3,'label':'plate'}]}");
    /* Each has gained a track, and nothing is there twice. */
    fail_unless_equals_int(
        gst_analytics_relation_get_length(gst_buffer_get_analytics_relation_meta(frame)), 7);
}
GST_END_TEST

static const struct {
    const char *line;
    guint n_objects;
    int bus_x;
} moves[] = {
    {"nntrack ! videoflip video-direction=horiz ! nntrack", 3, 10},
    {"nntrack ! videocrop left=55 ! nntrack", 1, 5},
    {"nntrack ! videoscale ! video/x-raw,width=200,height=200 ! nntrack", 3, 120},
    {"nntrack ! videocrop left=55 ! videoscale ! video/x-raw,width=77,height=171 ! videoflip "
     "video-direction=vert ! nntrack",
     1, 9},
    {"nntrack ! videoscale ! video/x-raw,width=173,height=171 ! videocrop left=95 ! nntrack ! "
     "videoflip video-direction=vert ! nntrack",
     1, 9},
    {"nntrack ! videocrop top=55 right=10 bottom=10 ! videoflip video-direction=horiz", 1, 0},
    {"nntrack ! videocrop left=55 top=65 ! tee name=t ! fakesink async=false t. ! nntrack", 1, 5},
    {"nntrack ! videobox left=-10 ! nntrack", 3, 70},
    {"nntrack ! deinterlace mode=interlaced fields=top method=linear ! nntrack", 3, 60},
};

GST_START_TEST(test_another_element_s_objects_follow_the_frame_once_each)
{
    g_autofree char *line =
        g_strconcat("videoconvert ! video/x-raw,format=I420 ! ", moves[__i__].line, NULL);
    g_autoptr(Rig) rig = rig_new(line, VIDEO("GRAY8", 100, 100));
    g_autoptr(GstBuffer) frame = rig_run(rig, frame_with_another_element_s_objects());
    g_autoptr(GstNnResults) results = gst_nn_results_from_buffer(frame);
    GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(frame);
    GstAnalyticsODMtd entry;
    guint n_buses = 0;
    fail_unless_equals_int(gst_nn_results_get_objects(results)->len, moves[__i__].n_objects);
    for (gpointer state = NULL; gst_analytics_relation_meta_iterate(
             meta, &state, gst_analytics_od_mtd_get_mtd_type(), &entry);) {
        gint box[4];
        if (gst_analytics_od_mtd_get_obj_type(&entry) != g_quark_from_string("bus"))
            continue;
        gst_analytics_od_mtd_get_location(&entry, box, box + 1, box + 2, box + 3, NULL);
        fail_unless(ABS(box[0] - moves[__i__].bus_x) <= 1, "the bus is at %d", box[0]);
        n_buses++;
    }
    fail_unless_equals_int(n_buses, 1);
}
GST_END_TEST

static void add_two_and_remove_one(GstNnEditor *editor, GstBuffer *frame, gpointer is_second)
{
    if (is_second) {
        gst_nn_editor_remove_object(editor, 0, NULL);
        return;
    }
    gst_nn_editor_add_object(editor, -1, "dog", 0, 1, 50, 50, 10, 10, NULL);
    gst_nn_editor_add_object(editor, -1, "cat", 0, 1, 10, 20, 40, 30, NULL);
    gst_nn_editor_add_keypoints(editor, 1, (float[]){15, 25, 1}, 3, NULL);
}

GST_START_TEST(test_entries_follow_a_flip_and_a_removal)
{
    g_autoptr(Rig) rig =
        rig_new("identity ! videoflip name=e video-direction=horiz", VIDEO("GRAY8", 100, 100));
    gst_nn_edit_frames(rig->harness->srcpad, "first", add_two_and_remove_one, NULL, NULL);
    gst_nn_edit_frames(rig->harness->sinkpad, "second", add_two_and_remove_one, rig, NULL);
    g_autoptr(GstBuffer) frame = rig_run(rig, buffer_filled(10000, 0));
    GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(frame);
    GstAnalyticsMtd object, keypoints;
    gint box[4];
    fail_unless(gst_analytics_relation_get_length(meta) == 2 &&
                gst_analytics_relation_meta_get_od_mtd(meta, 0, &object) &&
                gst_analytics_relation_meta_get_direct_related(
                    meta, 0, GST_ANALYTICS_REL_TYPE_RELATE_TO,
                    gst_analytics_tensor_mtd_get_mtd_type(), NULL, &keypoints));
    gst_analytics_od_mtd_get_location(&object, box, box + 1, box + 2, box + 3, NULL);
    fail_unless(box[0] == 50 && box[1] == 20 && box[2] == 40 && box[3] == 30);
    assert_floats(gst_buffer_ref(gst_analytics_tensor_mtd_get_tensor(&keypoints)->data), 85, 25, 1);
}
GST_END_TEST

GST_START_TEST(test_more_objects_than_the_meta_has_room_for)
{
    g_autofree char *line = g_strdup_printf("tee name=t ! nnconvert width=1 height=1 ! e.tensors "
                                            "t. ! nnattach name=e task=embed analytics=%d ! nnjson",
                                            __i__);
    g_autoptr(Rig) rig = rig_new(line, VIDEO("GRAY8", 100, 100));
    GstBuffer *frame = at_time(buffer_filled(10000, 0), 0);
    for (int i = 0; i < 2049; i++)
        gst_buffer_add_video_region_of_interest_meta(frame, "dot", i % 100, i / 100, 1, 1);
    g_autoptr(GstBuffer) output = rig_run(rig, frame);
    assert_message(rig->bus, GST_MESSAGE_ERROR,
                   __i__ ? "2049 objects, and a GstAnalytics meta has room for 2048" : NULL);
    fail_unless((output == NULL) == __i__);
}
GST_END_TEST

static const char *const refusals[][2] = {
    {"! fakesink", "ids must be set"},
    {"ids=a,b ! fakesink", "ids has 2 names"},
    {"! yolov8tensordec ! fakesink", "decoder's yolo-v8-out"},
};

GST_START_TEST(test_refusal)
{
    g_autofree char *line =
        g_strconcat("videotestsrc num-buffers=1 ! tee name=t ! queue ! nnconvert ! e.tensors "
                    "t. ! queue ! nntensormeta name=e ",
                    refusals[__i__][0], NULL);
    g_autoptr(GstElement) pipeline = launch(line);
    g_autofree char *error = play(pipeline);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    assert_contains(error, refusals[__i__][1]);
}
GST_END_TEST

SUITE("analytics", ADD(test_nnattach_adds_a_relation_meta),
      ADD(test_nnattach_relates_an_object_s_parts_to_it),
      ADD(test_nntrack_relates_a_track_to_the_box_that_it_has_moved),
      ADD(test_another_element_s_objects_are_read_and_tracked),
      ADD_EACH(test_another_element_s_objects_follow_the_frame_once_each, moves),
      ADD(test_entries_follow_a_flip_and_a_removal),
      tcase_add_loop_test(tests, test_more_objects_than_the_meta_has_room_for, 0, 2),
      ADD(test_upstream_s_decoder_reads_our_tensors), ADD_EACH(test_refusal, refusals))
