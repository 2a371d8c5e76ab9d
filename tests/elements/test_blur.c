// SPDX-License-Identifier: LGPL-2.1-or-later
/* What nnblur hides, and that it fails closed. Its pixels are checked in tests/conformance. */
#include "gst/nn/results/attachment.h"
#include "tests/support/suite.h"

#define WIDTH 128
#define HEIGHT 96
#define CAPS VIDEO("GRAY8", 128, 96)
#define WHOLE (WIDTH * HEIGHT)
#define NO_RESULT (-1)

/* A checkerboard of 100 and 200. Every pixel that is hidden changes, in every mode. */
static guint8 original(int x, int y)
{
    return (x + y) % 2 ? 100 : 200;
}

static GstBuffer *make_frame(int width, int height, GstClockTime time)
{
    guint8 *pixels = g_malloc((gsize)width * height);
    for (int i = 0; i < width * height; i++)
        pixels[i] = original(i % width, i / width);
    GstBuffer *frame = gst_buffer_new_wrapped(pixels, (gsize)width * height);
    GST_BUFFER_PTS(frame) = time;
    return frame;
}

static int count_hidden_in(GstBuffer *frame, int width, NnRect area)
{
    const guint8 *pixels = address_of(frame, 0);
    int count = 0;
    for (int y = area.y; y < area.y + area.height; y++)
        for (int x = area.x; x < area.x + area.width; x++)
            count += pixels[y * width + x] != original(x, y);
    return count;
}

/* Takes the frame. */
static int count_hidden(GstBuffer *taken)
{
    g_autoptr(GstBuffer) frame = taken;
    ck_assert(frame);
    return count_hidden_in(frame, WIDTH, (NnRect){0, 0, WIDTH, HEIGHT});
}

/* `labels` has commas between, or is NULL for a model that finds no objects. */
static GstNnModelRun *add_run(GstNnResults *results, const char *labels, int age_ms)
{
    g_auto(GStrv) names = labels ? g_strsplit(labels, ",", 0) : NULL;
    g_autoptr(GHashTable) set =
        names ? g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) : NULL;
    for (char **name = names; name && *name; name++)
        g_hash_table_add(set, g_strdup(*name));
    g_autoptr(GRefString) name = g_ref_string_new("model");
    gst_nn_results_add_run(
        results, &(GstNnModelRun){.model_id = results->runs->len + 1,
                                  .name = name,
                                  .labels = set,
                                  .result_age = age_ms < 0 ? GST_CLOCK_TIME_NONE
                                                           : (GstClockTime)age_ms * GST_MSECOND});
    return &g_array_index(results->runs, GstNnModelRun, results->runs->len - 1);
}

static GstNnResults *detected(int age_ms)
{
    GstNnResults *results = gst_nn_results_new();
    add_run(results, "person,car", age_ms);
    return results;
}

/* The object is as old as the latest model's result. */
static GstNnResults *with(GstNnResults *results, const char *label, NnRect box)
{
    GstNnObject *object = gst_nn_object_new(label, 1, 0.9);
    object->box = gst_nn_box_of_rect(box);
    if (results->runs->len)
        object->age =
            g_array_index(results->runs, GstNnModelRun, results->runs->len - 1).result_age;
    gst_nn_results_add_object(results, object);
    return results;
}

/* Takes the results. */
static GstBuffer *attach(GstBuffer *frame, GstNnResults *taken)
{
    g_autoptr(GstNnResults) results = taken;
    results->skips_analytics = TRUE;
    ck_assert(gst_nn_results_write(results, frame));
    return frame;
}

static GstBuffer *run_frame(Rig *rig, int time_ms, GstNnResults *results)
{
    return rig_run(rig, attach(make_frame(WIDTH, HEIGHT, time_ms * GST_MSECOND), results));
}

static int hidden_at(Rig *rig, int time_ms, GstNnResults *results)
{
    return count_hidden(run_frame(rig, time_ms, results));
}

static void restart(Rig *rig, GstEventType type)
{
    static int n_restarts;
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    segment.time = ++n_restarts;
    if (type == GST_EVENT_FLUSH_START) {
        gst_harness_push_event(rig->harness, gst_event_new_flush_start());
        gst_harness_push_event(rig->harness, gst_event_new_flush_stop(TRUE));
    }
    if (type == GST_EVENT_STREAM_START)
        gst_harness_push_event(rig->harness, gst_event_new_stream_start("another"));
    gst_harness_push_event(rig->harness, gst_event_new_segment(&segment));
}

#define BOX ((NnRect){50, 40, 10, 20})
#define BOX_WITH_MARGIN (14 * 28)
#define OTHER_BOX ((NnRect){90, 10, 20, 10})

GST_START_TEST(test_a_lost_object_is_held_and_grows)
{
    g_autoptr(Rig) rig = rig_new("nnblur region-type=person", CAPS);
    ck_assert_int_eq(hidden_at(rig, 0, with(with(detected(0), "person", BOX), "car", OTHER_BOX)),
                     BOX_WITH_MARGIN);
    /* Twice its width each second. */
    ck_assert_int_eq(hidden_at(rig, 490, detected(0)), 34 * 48);
    ck_assert_int_eq(hidden_at(rig, 990, detected(0)), 54 * 68);
    ck_assert_int_eq(hidden_at(rig, 1010, detected(0)), 0);
    ck_assert_int_eq(hidden_at(rig, 2000, with(detected(490), "person", BOX)), 34 * 48);
    ck_assert_int_eq(hidden_at(rig, 2100, with(detected(0), "person", BOX)), BOX_WITH_MARGIN);
    assert_message(rig->bus, GST_MESSAGE_WARNING, NULL);
}
GST_END_TEST

GST_START_TEST(test_a_box_that_shrinks_or_merges_uncovers_nobody)
{
    const NnRect legs = {50, 50, 10, 10}, beside = {54, 40, 10, 20}, both = {48, 40, 12, 20};
    g_autoptr(Rig) rig = rig_new("nnblur margin=0", CAPS);
    hidden_at(rig, 0, with(detected(0), "person", BOX));
    g_autoptr(GstBuffer) shrunk = run_frame(rig, 10, with(detected(0), "person", legs));
    ck_assert_int_eq(count_hidden_in(shrunk, WIDTH, BOX), 200);
    hidden_at(rig, 5000, with(with(detected(0), "person", BOX), "person", beside));
    g_autoptr(GstBuffer) merged = run_frame(rig, 5010, with(detected(0), "person", both));
    ck_assert_int_eq(count_hidden_in(merged, WIDTH, beside), 200);
}
GST_END_TEST

GST_START_TEST(test_without_a_fresh_result_the_frame_is_hidden_whole)
{
    static const char *const lines[] = {"nnblur", "nnblur mode=blur region-type=person",
                                        "nnblur mode=fill invert=true"};
    g_autoptr(Rig) rig = rig_new(lines[__i__], CAPS);
    ck_assert_int_eq(hidden_at(rig, 0, detected(NO_RESULT)), WHOLE);
    assert_message(rig->bus, GST_MESSAGE_WARNING, NULL);
    ck_assert_int_lt(hidden_at(rig, 5000, with(detected(1000), "person", BOX)), WHOLE);
    ck_assert_int_eq(hidden_at(rig, 5001, with(detected(1001), "person", BOX)), WHOLE);
    ck_assert_int_eq(hidden_at(rig, 5002, detected(1002)), WHOLE);
    assert_message(rig->bus, GST_MESSAGE_WARNING, "wait=true");
    assert_message(rig->bus, GST_MESSAGE_WARNING, NULL);
}
GST_END_TEST

GST_START_TEST(test_only_the_models_that_the_targets_depend_on_must_be_fresh)
{
    static const struct {
        const char *line, *second_labels;
        int ages[2], hidden;
    } cases[] = {
        {"nnblur", NULL, {0, NO_RESULT}, 0},
        {"nnblur", "face", {0, NO_RESULT}, WHOLE},
        {"nnblur region-type=person", "face", {0, NO_RESULT}, 0},
        {"nnblur region-type=face", "face", {0, NO_RESULT}, WHOLE},
        {"nnblur region-type=face", "face", {NO_RESULT, 0}, WHOLE},
        {"nnblur region-type=face", "face", {0, 0}, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_new(cases[i].line, CAPS);
        GstNnResults *results = detected(cases[i].ages[0]);
        add_run(results, cases[i].second_labels, cases[i].ages[1])->is_of_regions = TRUE;
        ck_assert_msg(hidden_at(rig, 0, results) == cases[i].hidden, "case %zu", i);
    }
}
GST_END_TEST

GST_START_TEST(test_with_no_detector_the_frame_is_hidden_whole)
{
#define INFER "nninfer name=e task=embed element=\"nnreshape shape=1,-1\""
    static const char *const lines[] = {"nnblur", "nntrack ! nnblur", INFER " ! nnblur",
                                        INFER " regions=true ! nnblur"};
    g_autoptr(Rig) rig = rig_new_with_input_size(lines[__i__], NULL, 8);
    gst_harness_set_live(rig->harness, FALSE);
    gst_harness_set_src_caps_str(rig->harness, CAPS);
    for (int i = 0; i < 3; i++) {
        GstBuffer *frame = at_time(make_frame(WIDTH, HEIGHT, 0), 10 * i);
        ck_assert_int_eq(count_hidden(gst_harness_push_and_pull(rig->harness, frame)), WHOLE);
    }
    assert_message(rig->bus, GST_MESSAGE_WARNING, "put nninfer");
    assert_message(rig->bus, GST_MESSAGE_WARNING, NULL);
}
GST_END_TEST

GST_START_TEST(test_another_elements_regions_count_as_a_result)
{
    g_autoptr(Rig) rig = rig_new("nnblur margin=0", CAPS);
    GstBuffer *frame = make_frame(WIDTH, HEIGHT, 0);
    gst_buffer_add_video_region_of_interest_meta(frame, "face", 5, 5, 2, 3);
    ck_assert_int_eq(count_hidden(rig_run(rig, frame)), 6);
    ck_assert_int_eq(count_hidden(rig_run(rig, make_frame(WIDTH, HEIGHT, GST_SECOND))), 10 * 11);
    ck_assert_int_eq(count_hidden(rig_run(rig, make_frame(WIDTH, HEIGHT, 2 * GST_SECOND))), WHOLE);
}
GST_END_TEST

GST_START_TEST(test_a_mistyped_label_is_refused)
{
    static const char *const cases[][3] = {{"Person", "person,car", "they have \"person\""},
                                           {"person,cars", "person,car", "\"cars\""},
                                           {"0", "person,car", "spelling"},
                                           {"person", "", "set their labels"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_new("nnblur name=e", CAPS);
        GstNnResults *results = gst_nn_results_new();
        add_run(results, cases[i][1], 0);
        g_object_set(rig_element(rig), "region-type", cases[i][0], NULL);
        ck_assert(!run_frame(rig, 0, results));
        assert_message(rig->bus, GST_MESSAGE_ERROR, cases[i][2]);
    }
}
GST_END_TEST

GST_START_TEST(test_while_a_label_cannot_be_checked_every_object_is_hidden)
{
    g_autoptr(Rig) rig = rig_new("nnblur region-type=face margin=0 hold=0", CAPS);
    GstNnResults *results = with(detected(0), "person", BOX);
    add_run(results, NULL, 0)->has_unknown_labels = TRUE;
    ck_assert_int_eq(hidden_at(rig, 0, results), 200);
    ck_assert_int_eq(hidden_at(rig, 10, with(gst_nn_results_new(), "Face", BOX)), 200);
    results = with(with(gst_nn_results_new(), "person", BOX), "face", (NnRect){0, 0, 3, 3});
    ck_assert_int_eq(hidden_at(rig, 20, results), 9);
}
GST_END_TEST

GST_START_TEST(test_bad_settings_are_refused_and_while_playing_the_old_ones_stay)
{
    static const char *const cases[][3] = {{"margin", "-0.1", "fraction"},
                                           {"margin", "20", "fraction"},
                                           {"hold", "2", "nanoseconds"},
                                           {"cells", "0", "outside 1..64"},
                                           {"region-type", "persons", "\"persons\""}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) starting = rig_new("nnblur name=e", CAPS);
        g_autoptr(Rig) playing = rig_new("nnblur name=e region-type=person", CAPS);
        hidden_at(playing, 0, detected(0));
        gst_util_set_object_arg(G_OBJECT(rig_element(playing)), cases[i][0], cases[i][1]);
        assert_message(playing->bus, GST_MESSAGE_WARNING, cases[i][2]);
        ck_assert_int_eq(hidden_at(playing, 10, with(detected(0), "person", BOX)), BOX_WITH_MARGIN);
        gst_util_set_object_arg(G_OBJECT(rig_element(starting)), cases[i][0], cases[i][1]);
        ck_assert(!run_frame(starting, 0, detected(0)));
        assert_message(starting->bus, GST_MESSAGE_ERROR, cases[i][2]);
    }
}
GST_END_TEST

GST_START_TEST(test_a_label_that_is_added_while_playing_is_held_from_before)
{
    g_autoptr(Rig) rig = rig_new("nnblur name=e region-type=car", CAPS);
    ck_assert_int_eq(hidden_at(rig, 0, with(detected(0), "person", BOX)), 0);
    g_object_set(rig_element(rig), "region-type", "\xef\xbb\xbf car , person,\r\n", NULL);
    ck_assert_int_eq(hidden_at(rig, 490, detected(0)), 34 * 48);
}
GST_END_TEST

GST_START_TEST(test_nothing_enlarges_what_invert_leaves_clear)
{
    g_autoptr(Rig) rig = rig_new("nnblur invert=true margin=1 region-type=person", CAPS);
    ck_assert_int_eq(hidden_at(rig, 0, with(with(detected(0), "person", BOX), "car", OTHER_BOX)),
                     WHOLE - 200);
    ck_assert_int_eq(hidden_at(rig, 500, with(detected(500), "person", BOX)), WHOLE - 200);
    ck_assert_int_eq(hidden_at(rig, 510, detected(0)), WHOLE);
}
GST_END_TEST

GST_START_TEST(test_a_result_from_before_a_seek_or_a_new_stream_is_not_trusted)
{
    static const GstEventType types[] = {GST_EVENT_FLUSH_START, GST_EVENT_STREAM_START,
                                         GST_EVENT_SEGMENT};
    g_autoptr(Rig) rig = rig_new("nnblur", CAPS);
    hidden_at(rig, 0, detected(0));
    restart(rig, types[__i__]);
    ck_assert_int_eq(hidden_at(rig, 100, detected(100)), WHOLE);
    ck_assert_int_eq(hidden_at(rig, 200, detected(200)), WHOLE);
    ck_assert_int_eq(hidden_at(rig, 300, detected(200)), 0);
}
GST_END_TEST

GST_START_TEST(test_a_held_object_follows_a_change_of_size)
{
    g_autoptr(Rig) rig = rig_new("nnblur margin=0", CAPS);
    hidden_at(rig, 0, with(detected(0), "person", BOX));
    gst_harness_set_src_caps_str(rig->harness, VIDEO("GRAY8", 256, 192));
    const NnRect all = {0, 0, 256, 192};
    g_autoptr(GstBuffer) stale =
        rig_run(rig, attach(make_frame(256, 192, 10 * GST_MSECOND), detected(10)));
    ck_assert_int_eq(count_hidden_in(stale, 256, all), 4 * WHOLE);
    g_autoptr(GstBuffer) fresh =
        rig_run(rig, attach(make_frame(256, 192, 20 * GST_MSECOND), detected(0)));
    ck_assert_int_eq(count_hidden_in(fresh, 256, (NnRect){100, 80, 20, 40}), 800);
    ck_assert_int_eq(count_hidden_in(fresh, 256, all), 22 * 42);
}
GST_END_TEST

GST_START_TEST(test_with_too_many_objects_to_hold_the_frame_is_hidden_whole)
{
    g_autoptr(Rig) rig = rig_new("nnblur", CAPS);
    GstNnResults *crowd = detected(0);
    for (int i = 0; i < 1100; i++)
        with(crowd, "person", (NnRect){i % 40, i / 40, 1, 1});
    ck_assert_int_lt(hidden_at(rig, 0, crowd), WHOLE / 4);
    ck_assert_int_eq(hidden_at(rig, 10, detected(0)), WHOLE);
    ck_assert_int_eq(hidden_at(rig, 1000, detected(0)), WHOLE);
    ck_assert_int_eq(hidden_at(rig, 1100, detected(0)), 0);
}
GST_END_TEST

GST_START_TEST(test_it_works_in_place_unless_the_memory_is_shared)
{
    g_autoptr(Rig) rig = rig_new("nnblur", CAPS);
    GstBuffer *own = attach(make_frame(WIDTH, HEIGHT, 0), with(detected(0), "person", BOX));
    const void *address = address_of(own, 0);
    own = rig_run(rig, own);
    ck_assert_ptr_eq(address_of(own, 0), address);
    ck_assert_int_eq(count_hidden(own), BOX_WITH_MARGIN);
    /* A tee shares the buffer, and other elements only its memory. */
    for (int i = 0; i < 2; i++) {
        GstBuffer *shared = attach(make_frame(WIDTH, HEIGHT, 0), with(detected(0), "person", BOX));
        GstBuffer *output = rig_run(rig, i ? gst_buffer_copy(shared) : gst_buffer_ref(shared));
        ck_assert_int_eq(count_hidden(output), BOX_WITH_MARGIN);
        ck_assert_int_eq(count_hidden(shared), 0);
    }
}
GST_END_TEST

static gpointer refuse_map(GstMemory *memory, gsize size, GstMapFlags flags)
{
    return NULL;
}

static GstMemory *refuse_copy(GstMemory *memory, gssize offset, gssize size)
{
    return NULL;
}

GST_START_TEST(test_memory_that_cannot_be_mapped_is_not_sent)
{
    g_autoptr(Rig) rig = rig_new("nnblur", CAPS);
    GstMemory *memory = dmabuf_of((guint8[WHOLE]){0}, (gsize)WHOLE);
    memory->allocator->mem_map = refuse_map;
    memory->allocator->mem_copy = refuse_copy;
    GstBuffer *frame = gst_buffer_new();
    gst_buffer_append_memory(frame, memory);
    ck_assert(!rig_run(rig, attach(frame, with(detected(0), "person", BOX))));
    assert_message(rig->bus, GST_MESSAGE_ERROR, "can't be mapped");
}
GST_END_TEST

/* Objects come, go and jump, results come late or not at all, and timestamps are often wrong. */
GST_START_TEST(test_whatever_happens_a_found_object_is_hidden_and_then_held)
{
    static const GstEventType restarts[] = {GST_EVENT_FLUSH_START, GST_EVENT_STREAM_START};
    static const char *const modes[] = {"pixelate", "blur", "fill"};
    g_autoptr(GRand) random = g_rand_new_with_seed(__i__);
    g_autoptr(Rig) rig = rig_new(__i__ % 2 ? "nnblur name=e" : "nnblur name=e margin=0", CAPS);
    NnRect boxes[4] = {0};
    int found_at[4] = {-99, -99, -99, -99};
    for (int i = 0, first = 0; i < 400; i++) {
        int event = g_rand_int_range(random, 0, 60);
        if (event < 2)
            restart(rig, restarts[event]);
        if (event == 2) {
            gst_element_set_state(rig_element(rig), GST_STATE_READY);
            gst_element_set_state(rig_element(rig), GST_STATE_PLAYING);
        }
        first = event <= 2 ? i : first;
        if (event > 55)
            gst_util_set_object_arg(G_OBJECT(rig_element(rig)), "mode", modes[event % 3]);
        const int age = event == 3 ? NO_RESULT : event == 4 ? 1500 : 0;
        GstNnResults *results = detected(age);
        for (int k = 0; k < 4 && !age; k++) {
            if (g_rand_int_range(random, 0, 4))
                continue;
            /* Each keeps to its own quarter, where it can't be taken for another. */
            boxes[k] =
                (NnRect){32 * k + g_rand_int_range(random, 0, 16), g_rand_int_range(random, 0, 60),
                         g_rand_int_range(random, 1, 17), g_rand_int_range(random, 1, 37)};
            found_at[k] = i;
            with(results, "person", boxes[k]);
        }
        GstClockTime time =
            event % 7 == 5 ? GST_CLOCK_TIME_NONE : (GstClockTime)i * GST_SECOND / 30;
        g_autoptr(GstBuffer) frame = rig_run(rig, attach(make_frame(WIDTH, HEIGHT, time), results));
        ck_assert(frame);
        for (int k = 0; k < 4; k++)
            if (found_at[k] >= MAX(first, i - 29))
                ck_assert_int_eq(count_hidden_in(frame, WIDTH, boxes[k]),
                                 boxes[k].width * boxes[k].height);
        if (age)
            ck_assert_int_eq(count_hidden(g_steal_pointer(&frame)), WHOLE);
    }
}
GST_END_TEST

/* A bright square jumps about, and the model's mask is whatever is bright. */
GST_START_TEST(test_live_with_wait_nothing_ever_shows)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(__i__);
    g_autoptr(Rig) rig = rig_new_with_input_size(
        "nninfer name=e task=segment wait=true element=\"nnreduce function=max axes=1 ! identity "
        "sleep-time=300\" ! nnblur mode=fill hold=0",
        CAPS, 128);
    for (int i = 0; i < 100; i++, g_usleep(g_rand_int_range(random, 0, 1000))) {
        GstBuffer *frame = at_time(buffer_filled((gsize)WHOLE, 50), 10 * i);
        int corner = g_rand_int_range(random, 0, 70) * WIDTH + g_rand_int_range(random, 0, 100);
        for (int y = 0; y < 20; y++)
            gst_buffer_memset(frame, corner + y * WIDTH, 255, 20);
        if (g_rand_int_range(random, 0, 20) == 0)
            restart(rig, g_rand_boolean(random) ? GST_EVENT_FLUSH_START : GST_EVENT_STREAM_START);
        gst_harness_push(rig->harness, frame);
    }
    for (GstClockTime time = 0; time < 990 * GST_MSECOND;) {
        g_autoptr(GstBuffer) frame = gst_harness_pull(rig->harness);
        assert_message(rig->bus, GST_MESSAGE_ERROR, NULL);
        ck_assert(!memchr(address_of(frame, 0), 255, (gsize)WHOLE));
        ck_assert(memchr(address_of(frame, 0), 50, (gsize)WHOLE));
        time = GST_BUFFER_PTS(frame);
    }
}
GST_END_TEST

SUITE("blur", ADD(test_a_lost_object_is_held_and_grows),
      ADD(test_a_box_that_shrinks_or_merges_uncovers_nobody),
      tcase_add_loop_test(tests, test_without_a_fresh_result_the_frame_is_hidden_whole, 0, 3),
      ADD(test_only_the_models_that_the_targets_depend_on_must_be_fresh),
      tcase_add_loop_test(tests, test_with_no_detector_the_frame_is_hidden_whole, 0, 4),
      ADD(test_another_elements_regions_count_as_a_result), ADD(test_a_mistyped_label_is_refused),
      ADD(test_while_a_label_cannot_be_checked_every_object_is_hidden),
      ADD(test_bad_settings_are_refused_and_while_playing_the_old_ones_stay),
      ADD(test_a_label_that_is_added_while_playing_is_held_from_before),
      ADD(test_nothing_enlarges_what_invert_leaves_clear),
      tcase_add_loop_test(tests, test_a_result_from_before_a_seek_or_a_new_stream_is_not_trusted, 0,
                          3),
      ADD(test_a_held_object_follows_a_change_of_size),
      ADD(test_with_too_many_objects_to_hold_the_frame_is_hidden_whole),
      ADD(test_it_works_in_place_unless_the_memory_is_shared),
      ADD(test_memory_that_cannot_be_mapped_is_not_sent),
      tcase_add_loop_test(tests, test_whatever_happens_a_found_object_is_hidden_and_then_held, 0,
                          6),
      tcase_add_loop_test(tests, test_live_with_wait_nothing_ever_shows, 0, 3))
