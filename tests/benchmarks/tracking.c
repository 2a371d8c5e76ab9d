// SPDX-License-Identifier: LGPL-2.1-or-later
/* Times nntrack on ten people who walk in 1080p NV12, beside a copy of the frame. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gst/nn/nn.h"
#include "nn/image/view.h"
#include "tests/support/rig.h"

#define WIDTH 1920
#define HEIGHT 1080
#define FRAME_BYTES ((size_t)WIDTH * HEIGHT * 3 / 2)
#define N_FRAMES 16
#define N_PEOPLE 10
#define PERSON_WIDTH 110
#define PERSON_HEIGHT 300
#define ROUNDS 301

/* Squares of 32 pixels, each with a level of its own. */
static guint8 level_at(int x, int y, int seed)
{
    guint hash = ((guint)x / 32 * 2654435761U ^ ((guint)y / 32 + seed) * 40503U) * 2246822519U;
    return (guint8)(hash >> 24);
}

static NnRect person_at(int person, int step, int pan)
{
    return (NnRect){250 + 150 * person + step * (person % 2 ? 3 : -2) - step * pan,
                    100 + 60 * person, PERSON_WIDTH, PERSON_HEIGHT};
}

static GstBuffer *paint(int step, int pan)
{
    guint8 *pixels = g_malloc(FRAME_BYTES);
    for (int y = 0; y < HEIGHT * 3 / 2; y++)
        for (int x = 0; x < WIDTH; x++)
            pixels[y * WIDTH + x] = y < HEIGHT ? level_at(x + step * pan, y, 0)
                                               : 96 + level_at(x + step * pan, y, x % 2) / 4;
    for (int person = 0; person < N_PEOPLE; person++) {
        NnRect box = person_at(person, step, pan);
        for (int y = 0; y < PERSON_HEIGHT; y++)
            for (int x = 0; x < PERSON_WIDTH; x++)
                pixels[(box.y + y) * WIDTH + box.x + x] = level_at(x, y, 99 * person + 7);
    }
    return gst_buffer_new_wrapped(pixels, FRAME_BYTES);
}

static GstBuffer *with_people(GstBuffer *picture, const GstCaps *caps, int step, int pan)
{
    GstBuffer *frame = gst_buffer_copy(picture);
    g_autoptr(GstNnEditor) editor = gst_nn_editor_new(frame, caps, "detector", NULL);
    for (int person = 0; person < N_PEOPLE; person++) {
        NnRect box = person_at(person, step, pan);
        gst_nn_editor_add_object(editor, -1, "person", 0, 0.9, box.x, box.y, box.width, box.height,
                                 NULL);
    }
    g_assert_true(gst_nn_editor_apply(editor, frame, NULL));
    return frame;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const GstClockTime *)a > *(const GstClockTime *)b) -
           (*(const GstClockTime *)a < *(const GstClockTime *)b);
}

static double median_microseconds(GstClockTime *times)
{
    qsort(times, ROUNDS, sizeof *times, compare_times);
    const GstClockTime median = times[ROUNDS / 2];
    return (double)median / GST_USECOND;
}

/* The frames play to and fro, and each copy reads the one that is furthest from the tracker's. */
static void measure(const char *title, const char *line, int pan)
{
    g_autoptr(GstCaps) caps = gst_caps_from_string(VIDEO("NV12", 1920, 1080));
    g_autoptr(Rig) rig = rig_new(line, VIDEO("NV12", 1920, 1080));
    g_autoptr(GPtrArray) pictures =
        g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref);
    g_autofree guint8 *copy = g_malloc(FRAME_BYTES);
    GstClockTime tracking[ROUNDS], copying[ROUNDS];
    for (int step = 0; step < N_FRAMES; step++)
        g_ptr_array_add(pictures, paint(step, pan));
    for (int round = 0; round < ROUNDS; round++) {
        int step = abs((round + N_FRAMES - 1) % (2 * N_FRAMES - 2) - (N_FRAMES - 1));
        GstBuffer *frame = with_people(pictures->pdata[step], caps, step, pan);
        GST_BUFFER_PTS(frame) = round * GST_SECOND / 30;
        GstClockTime start = gst_util_get_timestamp();
        g_autoptr(GstBuffer) tracked = rig_run(rig, frame);
        tracking[round] = gst_util_get_timestamp() - start;
        gst_buffer_extract(pictures->pdata[(step + N_FRAMES / 2) % N_FRAMES], 0, copy, FRAME_BYTES);
        copying[round] = gst_util_get_timestamp() - start - tracking[round];

        g_autoptr(GstNnResults) results = gst_nn_results_from_buffer(tracked);
        for (int person = 0; person < N_PEOPLE; person++)
            g_assert_cmpint(
                gst_nn_object_get_track(gst_nn_results_get_objects(results)->pdata[person]), ==,
                person + 1);
    }
    double ours = median_microseconds(tracking), theirs = median_microseconds(copying);
    printf("| %s | %.0f | %.0f | %.2f |\n", title, ours, theirs, ours / theirs);
}

int main(int argc, char **argv)
{
    gst_init(&argc, &argv);
    printf("\n## Tracking ten people on 1080p NV12\n\nMedians, in microseconds.\n\n"
           "| | nntrack | A copy of the frame | In copies |\n| --- | --- | --- | --- |\n");
    measure("A still camera", "nntrack", 0);
    measure("A camera that pans", "nntrack", 7);
    measure("`appearance=false`", "nntrack appearance=false", 0);
    return 0;
}
