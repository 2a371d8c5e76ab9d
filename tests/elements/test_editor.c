// SPDX-License-Identifier: LGPL-2.1-or-later
/* An app writes results. */
#include <cJSON.h>
#include <gst/video/video.h>

#include "gst/nn/nn.h"
#include "tests/support/suite.h"

static GstNnEditor *open_editor(GstBuffer *frame, const char *model)
{
    g_autoptr(GstCaps) caps = gst_caps_from_string(VIDEO("GRAY8", 8, 4));
    return gst_nn_editor_new(frame, caps, model, NULL);
}

static char *json_of(GstNnEditor *editor)
{
    g_autoptr(GstNnResults) results = gst_nn_editor_get_results(editor);
    return gst_nn_results_to_json(results);
}

static char *json_on(GstBuffer *frame)
{
    g_autoptr(GstNnResults) results = gst_nn_results_from_buffer(frame);
    return gst_nn_results_to_json(results);
}

static void assert_json(GstBuffer *frame, const char *single_quoted)
{
    g_autofree char *found = json_on(frame);
    g_autofree char *expected = g_strdelimit(g_strdup(single_quoted), "'", '"');
    fail_unless_equals_string(found, expected);
}

GST_START_TEST(test_every_kind_is_written)
{
    g_autoptr(GstBuffer) frame = buffer_filled(32, 0);
    g_autoptr(GstNnEditor) earlier = open_editor(frame, "first");
    int cat = gst_nn_editor_add_object(earlier, -1, "cat", 3, 0.5, -2, 0, 6, 2, NULL);
    gst_nn_editor_add_object(earlier, cat, "ear", -1, NAN, 1, 0, 1, 1, NULL);
    gst_nn_editor_add_keypoints(earlier, cat, (float[]){1, 2, 1}, 3, NULL);
    gst_nn_editor_add_embedding(earlier, cat, (float[]){7}, 1, NULL);
    gst_nn_editor_add_mask(earlier, cat, (guint8[]){0, 9}, 2, 2, NULL);
    gst_nn_editor_set_rotated_box(earlier, cat, 2, 1, 4, 2, 390, NULL);
    gst_nn_editor_add_class(earlier, -1, "night", 0, 1, NULL);
    assert_json(frame, "{'objects':[]}");
    fail_unless(gst_nn_editor_apply(earlier, frame, NULL));

    g_autoptr(GstNnEditor) later = open_editor(frame, "second");
    gst_nn_editor_add_keypoints(later, cat, (float[]){3, 4, 0.5F}, 3, NULL);
    gst_nn_editor_add_embedding(later, cat, (float[]){8}, 1, NULL);
    gst_nn_editor_add_class(later, cat, "tabby", 1, 0.25, NULL);
    gst_nn_editor_add_event(later, cat, "leave", "mat", NULL, 3 * GST_SECOND / 2, NULL);
    gst_nn_editor_set_count(later, "door", "in", 4, NULL);
    gst_nn_editor_set_count(later, "door", "out", 2, NULL);
    gst_nn_editor_set_count(later, "door", "in", 5, NULL);
    fail_unless(gst_nn_editor_apply(later, frame, NULL));
    assert_json(frame,
                "{'width':8,'height':4,'objects':[{'id':0,'label':'cat','class':3,'score':0.5,"
                "'box':[0,0,4,2],'rotated':[2,1,4,2,30],'keypoints':[[3,4,0.5]],"
                "'classes':[{'label':'tabby','class':1,'score':0.25,'model':'second'}],"
                "'embedding':[8],'mask':{'size':[4,8],'counts':[8,2,2,2,18]},"
                "'earlier':[{'model':'first','keypoints':[[1,2,1]],'embedding':[7]}]},"
                "{'id':1,'parent':0,'label':'ear','box':[1,0,1,1]}],"
                "'classes':[{'label':'night','class':0,'score':1,'model':'first'}],"
                "'events':[{'type':'leave','name':'mat','dwell':1.5,'label':'cat'}],"
                "'counts':{'door':{'in':5,'out':2}}}");

    g_autoptr(GstNnResults) results = gst_nn_results_from_buffer(frame);
    const GstNnObject *object = gst_nn_results_get_objects(results)->pdata[0];
    gsize count = 0;
    fail_unless(*gst_nn_object_get_keypoints_from(object, "first", &count) == 1 && count == 3);
    fail_unless(*gst_nn_object_get_embedding_from(object, "first", &count) == 7 && count == 1);
    fail_if(gst_nn_object_get_embedding_from(object, "third", &count) || count);
    fail_unless_equals_string(((GstNnClass *)gst_nn_object_get_classes(object)->pdata[0])->model,
                              "second");
    fail_unless(gst_nn_results_get_events(results)->len == 1 &&
                ((GstNnCount *)gst_nn_results_get_counts(results)->pdata[0])->value == 5);
}
GST_END_TEST

GST_START_TEST(test_text_is_written_and_read)
{
    g_autoptr(GstBuffer) frame = buffer_filled(32, 0);
    g_autoptr(GstNnEditor) editor = open_editor(frame, "app");
    int plate = gst_nn_editor_add_object(editor, -1, "plate", -1, NAN, 0, 0, 4, 2, NULL);
    fail_unless(gst_nn_editor_add_text(editor, plate, "A8", NAN, NULL));
    fail_unless(gst_nn_editor_add_text(editor, plate, "京B", 0.5, NULL));
    fail_if(gst_nn_editor_add_text(editor, plate, "\xff", 1, NULL) ||
            gst_nn_editor_add_text(editor, plate, "A", 2, NULL) ||
            gst_nn_editor_add_text(editor, plate + 1, "A", 1, NULL));
    gst_nn_editor_apply(editor, frame, NULL);
    assert_json(frame, "{'width':8,'height':4,'objects':[{'id':0,'label':'plate','box':[0,0,4,2],"
                       "'text':'京B','text_score':0.5,'earlier':[{'model':'app','text':'A8'}]}]}");

    g_autoptr(GstNnResults) results = gst_nn_results_from_buffer(frame);
    const GstNnObject *object = gst_nn_results_get_objects(results)->pdata[0];
    double score = 0;
    fail_unless_equals_string(gst_nn_object_get_text(object, &score), "京B");
    fail_unless(score == 0.5);
    fail_unless(!gst_nn_results_get_text(results, &score) && isnan(score));
    const GstStructure *parts = gst_video_region_of_interest_meta_get_param(
        gst_buffer_get_video_region_of_interest_meta_id(frame, plate), "nn-parts");
    fail_unless_equals_string(gst_structure_get_string(parts, "text"), "京B");
}
GST_END_TEST

static GstVideoRegionOfInterestMeta *region_of(GstBuffer *frame, int id)
{
    return gst_buffer_get_video_region_of_interest_meta_id(frame, id);
}

GST_START_TEST(test_regions_tell_a_child_of_the_first_object_from_one_with_no_parent)
{
    g_autoptr(GstBuffer) frame = buffer_filled(32, 0);
    g_autoptr(GstNnEditor) editor = open_editor(frame, "app");
    gst_nn_editor_add_object(editor, -1, "cat", 0, 1, 0, 0, 4, 4, NULL);
    gst_nn_editor_add_object(editor, 0, "ear", 0, 1, 0, 0, 1, 1, NULL);
    gst_nn_editor_add_object(editor, -1, "dog", 0, 1, 4, 0, 4, 4, NULL);
    gst_nn_editor_apply(editor, frame, NULL);
    int parent = -1;
    fail_unless(region_of(frame, 1)->parent_id == 0 && region_of(frame, 2)->parent_id == -1);
    gst_structure_get_int(
        gst_video_region_of_interest_meta_get_param(region_of(frame, 1), "nn-parts"), "parent-id",
        &parent);
    fail_unless_equals_int(parent, 0);

    gst_nn_editor_remove_object(editor, 0, NULL);
    gst_nn_editor_apply(editor, frame, NULL);
    fail_unless(!region_of(frame, 0) && region_of(frame, 1)->parent_id == -1 &&
                region_of(frame, 2));
}
GST_END_TEST

static gboolean make_bad_call(GstNnEditor *editor, int which, GError **error)
{
    const float good[] = {1, 2, 1, 4}, bad[] = {1, NAN, 1};
    switch (which) {
    case 0: return gst_nn_editor_add_object(editor, -1, "a", 0, 1, NAN, 0, 1, 1, error) >= 0;
    case 1: return gst_nn_editor_add_object(editor, -1, "a", 0, 1, 0, 0, INFINITY, 1, error) >= 0;
    case 2: return gst_nn_editor_add_object(editor, -1, "a", 0, 1, 0, 0, 1, -1, error) >= 0;
    case 3: return gst_nn_editor_add_object(editor, 5, "a", 0, 1, 0, 0, 1, 1, error) >= 0;
    case 4: return gst_nn_editor_add_object(editor, -1, "a", 0, 1, 8, 0, 1, 1, error) >= 0;
    case 5: return gst_nn_editor_add_object(editor, -1, "\xff", 0, 1, 0, 0, 1, 1, error) >= 0;
    case 6: return gst_nn_editor_add_class(editor, 0, "a", 0, 75, error);
    case 7: return gst_nn_editor_add_class(editor, 0, NULL, 0, 1, error);
    case 8: return gst_nn_editor_add_keypoints(editor, 0, good, 4, error);
    case 9: return gst_nn_editor_add_keypoints(editor, 0, bad, 3, error);
    case 10: return gst_nn_editor_add_keypoints(editor, -1, good, 3, error);
    case 11: return gst_nn_editor_add_embedding(editor, 0, good, 0, error);
    case 12: return gst_nn_editor_add_mask(editor, 0, (guint8[]){1, 1, 1}, 3, 2, error);
    case 13: return gst_nn_editor_set_rotated_box(editor, 0, 1, 1, 1, 1, NAN, error);
    case 14: return gst_nn_editor_remove_object(editor, 1, error);
    case 15: return gst_nn_editor_add_event(editor, 0, "", NULL, NULL, 0, error);
    default: return gst_nn_editor_set_count(editor, "door", "\xc3", 1, error);
    }
}

static const char *const refusals[] = {
    "the box nan, 0, 1, 1",
    "the box 0, 0, inf, 1",
    "sides over 0",
    "no object with the id 5",
    "outside the frame of 8x4",
    "a label must be UTF-8",
    "the score 75",
    "a label must have 1 to",
    "4 numbers are no whole count",
    "number 1 is nan",
    "no object with the id -1",
    "at least one number",
    "whole rows of 2",
    "the angle nan",
    "no object with the id 1",
    "an event's type",
    "a count's key must be UTF-8",
};

GST_START_TEST(test_a_refused_call_changes_nothing)
{
    g_autoptr(GstBuffer) frame = buffer_filled(32, 0);
    g_autoptr(GstNnEditor) editor = open_editor(frame, "app");
    g_autoptr(GError) error = NULL;
    gst_nn_editor_add_object(editor, -1, "cat", 0, 1, 0, 0, 4, 4, NULL);
    g_autofree char *before = json_of(editor);
    fail_if(make_bad_call(editor, __i__, &error));
    assert_contains(error->message, refusals[__i__]);
    g_autofree char *after = json_of(editor);
    fail_unless_equals_string(after, before);
}
GST_END_TEST

GST_START_TEST(test_a_shared_frame_is_refused)
{
    g_autoptr(GstBuffer) frame = buffer_filled(32, 0), shared = gst_buffer_ref(frame);
    g_autoptr(GstNnEditor) editor = open_editor(frame, "app");
    g_autoptr(GError) error = NULL;
    gst_nn_editor_add_object(editor, -1, "cat", 0, 1, 0, 0, 4, 4, NULL);
    fail_if(gst_nn_editor_apply(editor, shared, &error));
    assert_contains(error->message, "isn't writable");
    assert_json(frame, "{'objects':[]}");
}
GST_END_TEST

static double any_number(GRand *random)
{
    static const double odd[] = {NAN, INFINITY, -INFINITY, 0, 1e-300, 3e38, -1e7, 1e7, -0.0};
    return g_rand_int_range(random, 0, 12) ? g_rand_double_range(random, 0, 6)
                                           : odd[g_rand_int_range(random, 0, G_N_ELEMENTS(odd))];
}

static const char *any_text(GRand *random)
{
    static const char *const texts[] = {"a", "b", "\"\\", "\n\x01", "é\u2028", "\xff", "", "}]"};
    return texts[g_rand_int_range(random, 0, G_N_ELEMENTS(texts))];
}

static void make_any_call(GstNnEditor *editor, GRand *random)
{
    int id = g_rand_int_range(random, -2, 6);
    double n[5];
    float floats[6];
    for (int i = 0; i < 6; i++)
        floats[i] = (float)(n[i % 5] = any_number(random));
    gsize count = g_rand_int_range(random, 0, 7);
    const char *text = any_text(random), *other = any_text(random);
    switch (g_rand_int_range(random, 0, 12)) {
    case 0: gst_nn_editor_remove_object(editor, id, NULL); break;
    case 1: gst_nn_editor_add_class(editor, id, text, id, n[0] / 6, NULL); break;
    case 2: gst_nn_editor_add_keypoints(editor, id, floats, count, NULL); break;
    case 3: gst_nn_editor_add_embedding(editor, id, floats, count, NULL); break;
    case 4: gst_nn_editor_add_mask(editor, id, (guint8[]){1, 0, 1, 1, 0, 1}, count, 2, NULL); break;
    case 5: gst_nn_editor_set_rotated_box(editor, id, n[0], n[1], n[2], n[3], n[4], NULL); break;
    case 6: gst_nn_editor_add_event(editor, id, text, other, text, g_rand_int(random), NULL); break;
    case 7: gst_nn_editor_set_count(editor, text, other, G_MAXUINT64 - count, NULL); break;
    default:
        gst_nn_editor_add_object(editor, id < 2 ? -1 : id, text, id, n[0] / 6, n[1], n[2], n[3],
                                 n[4], NULL);
    }
}

static void assert_keys_are_unique(const cJSON *json)
{
    for (const cJSON *item = json->child; item; item = item->next) {
        fail_unless(!item->string || cJSON_GetObjectItemCaseSensitive(json, item->string) == item);
        assert_keys_are_unique(item);
    }
}

GST_START_TEST(test_any_calls_give_valid_json_and_a_region_for_each_object)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(22);
    for (int round = 0; round < 150; round++) {
        g_autoptr(GstBuffer) frame = buffer_filled(32, 0);
        for (int pass = 0; pass < 4; pass++) {
            g_autoptr(GstNnEditor) editor = open_editor(frame, pass % 2 ? "\"odd\"" : "even");
            g_autoptr(GstNnResults) earlier = gst_nn_results_from_buffer(frame);
            g_autofree char *before = gst_nn_results_to_json(earlier);
            for (int i = 0; i < 20; i++)
                make_any_call(editor, random);
            fail_unless(gst_nn_editor_apply(editor, frame, NULL));
            g_autofree char *edited = json_of(editor), *stored = json_on(frame);
            g_autofree char *still = gst_nn_results_to_json(earlier);
            fail_unless_equals_string(stored, edited);
            fail_unless_equals_string(still, before);
            cJSON *json = cJSON_ParseWithOpts(stored, NULL, TRUE);
            fail_unless(json && g_utf8_validate(stored, -1, NULL) && !strpbrk(stored, "\n\x01"),
                        "%s", stored);
            assert_keys_are_unique(json);
            fail_unless_equals_int(
                gst_buffer_get_n_meta(frame, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE),
                cJSON_GetArraySize(cJSON_GetObjectItem(json, "objects")));
            cJSON_Delete(json);
        }
    }
}
GST_END_TEST

/* GStreamer leaks its list of log functions at each change, since it reads it with no lock. Each
 * test has a process of its own, so the others are still checked for leaks. */
static gboolean has_changed_log_functions;

int __lsan_is_turned_off(void);
__attribute__((visibility("default"))) int __lsan_is_turned_off(void)
{
    return has_changed_log_functions;
}

static void count_renderings(GstDebugCategory *category, GstDebugLevel level, const gchar *file,
                             const gchar *function, gint line, GObject *object,
                             GstDebugMessage *message, gpointer count)
{
    *(int *)count += g_str_has_prefix(gst_debug_message_get(message), "rendering a mask");
}

GST_START_TEST(test_a_mask_is_rendered_only_for_its_reader)
{
    int n_renderings = 0;
    has_changed_log_functions = TRUE;
    gst_debug_remove_log_function(gst_debug_log_default);
    gst_debug_add_log_function(count_renderings, &n_renderings, NULL);
    gst_debug_set_threshold_for_name("nnresults", GST_LEVEL_LOG);
    GstBuffer *frame = buffer_filled(32, 0);
    g_autoptr(GstNnEditor) editor = open_editor(frame, "app");
    gst_nn_editor_add_object(editor, -1, "cat", 0, 1, 0, 0, 4, 1, NULL);
    gst_nn_editor_add_mask(editor, 0, (guint8[]){1, 0, 0, 1}, 4, 4, NULL);
    gst_nn_editor_apply(editor, frame, NULL);
    g_autoptr(Rig) rig = rig_new("videoflip video-direction=vert ! nntrack", VIDEO("GRAY8", 8, 4));
    g_autoptr(GstBuffer) output = rig_run(rig, frame);
    const GstStructure *parts =
        gst_video_region_of_interest_meta_get_param(region_of(output, 0), "nn-parts");
    const GstStructure *mask = gst_value_get_structure(gst_structure_get_value(parts, "mask"));
    GstBuffer *picture = g_value_get_boxed(gst_structure_get_value(mask, "picture"));
    g_autoptr(GstBuffer) tail = gst_buffer_copy_region(picture, GST_BUFFER_COPY_MEMORY, 2, 2);
    fail_unless_equals_int(n_renderings, 0);
    fail_unless(gst_buffer_memcmp(tail, 0, "\0\1", 2) == 0 &&
                gst_buffer_memcmp(picture, 0, "\1\0\0\1", 4) == 0);
    g_autoptr(GstBuffer) copy = gst_buffer_copy_deep(picture);
    fail_unless(gst_buffer_memset(copy, 0, 5, 4) == 4 &&
                gst_buffer_memcmp(picture, 0, "\1", 1) == 0);
    fail_unless_equals_int(n_renderings, 1);
    gst_debug_remove_log_function(count_renderings);
    gst_debug_unset_threshold_for_name("nnresults");
}
GST_END_TEST

static void add_cat(GstNnEditor *editor, GstBuffer *frame, gpointer unused)
{
    gst_nn_editor_add_object(editor, -1, "cat", -1, NAN, 1, 0, 2, 1, NULL);
}

GST_START_TEST(test_a_hook_edits_buffer_lists_until_it_is_removed)
{
    g_autoptr(Rig) rig = rig_new("videoflip name=e video-direction=horiz", VIDEO("GRAY8", 8, 4));
    GstPad *pad = rig_element(rig)->sinkpads->data;
    gulong hook = gst_nn_edit_frames(pad, "app", add_cat, NULL, NULL);
    GstBufferList *frames = gst_buffer_list_new();
    for (int i = 0; i < 2; i++)
        gst_buffer_list_add(frames, buffer_filled(32, 0));
    fail_unless_equals_int(gst_pad_push_list(rig->harness->srcpad, frames), GST_FLOW_OK);
    for (int i = 0; i < 2; i++) {
        g_autoptr(GstBuffer) frame = gst_harness_pull(rig->harness);
        assert_json(frame,
                    "{'width':8,'height':4,'objects':[{'id':0,'label':'cat','box':[5,0,2,1]}]}");
    }
    gst_pad_remove_probe(pad, hook);
    g_autoptr(GstBuffer) frame = rig_run(rig, buffer_filled(32, 0));
    assert_json(frame, "{'objects':[]}");
}
GST_END_TEST

SUITE("editor", ADD(test_every_kind_is_written), ADD(test_text_is_written_and_read),
      ADD(test_regions_tell_a_child_of_the_first_object_from_one_with_no_parent),
      ADD_EACH(test_a_refused_call_changes_nothing, refusals), ADD(test_a_shared_frame_is_refused),
      ADD(test_any_calls_give_valid_json_and_a_region_for_each_object),
      ADD(test_a_mask_is_rendered_only_for_its_reader),
      ADD(test_a_hook_edits_buffer_lists_until_it_is_removed))
