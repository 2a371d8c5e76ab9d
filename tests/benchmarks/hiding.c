// SPDX-License-Identifier: LGPL-2.1-or-later
/* nnblur on 1080p NV12, beside a copy of the frame and beside OpenCV. */
#include "tests/benchmarks/hiding.h"

#include <gst/video/video.h>
#include <stdio.h>
#include <string.h>

#include "gst/nn/results/attachment.h"
#include "tests/support/rig.h"

#define WIDTH 1920
#define HEIGHT 1080
#define LUMA_BYTES ((gsize)WIDTH * HEIGHT)
#define FRAME_BYTES (LUMA_BYTES * 3 / 2)
#define N_PEOPLE 10
/* Frames take turns, and together are far larger than an L2 cache. */
#define N_FRAMES 4
#define ROUNDS 30

typedef struct {
    const char *name;
    int width, height, cell_side; /* Of each person, or 0 for the whole frame. */
} Scene;

typedef enum { COPY, OURS, OPENCV, N_WAYS } Way;

static NnRect person(const Scene *scene, int index)
{
    return (NnRect){(WIDTH - 2 * scene->width) * index / (N_PEOPLE - 1) + scene->width / 2,
                    (HEIGHT - 3 * scene->height / 2) * (index * 7 % N_PEOPLE) / (N_PEOPLE - 1) +
                        scene->height / 4,
                    scene->width, scene->height};
}

/* With nnblur's default margin. */
static HiddenRect hidden_rect(const Scene *scene, int index)
{
    if (!scene->width)
        return (HiddenRect){0, 0, WIDTH, HEIGHT, scene->cell_side};
    NnRect box = person(scene, index);
    return (HiddenRect){(box.x - box.width / 5) & ~1, (box.y - box.height / 5) & ~1,
                        box.width * 7 / 5, box.height * 7 / 5, scene->cell_side};
}

static GstBuffer *wrap(const Scene *scene, guint8 *pixels)
{
    GstBuffer *frame =
        gst_buffer_new_wrapped_full(0, pixels, FRAME_BYTES, 0, FRAME_BYTES, NULL, NULL);
    g_autoptr(GstNnResults) results = gst_nn_results_new();
    results->frame = (NnRect){0, 0, WIDTH, HEIGHT};
    for (int i = 0; i < N_PEOPLE && scene->width; i++) {
        GstNnObject *object = gst_nn_object_new("person", 0, 0.9);
        object->box = gst_nn_box_of_rect(person(scene, i));
        gst_nn_results_add_object(results, object);
    }
    gst_nn_results_write(results, frame);
    return frame;
}

static GstClockTime time_once(Way way, const Scene *scene, Rig *rig, bool blurs, guint8 *pixels,
                              guint8 *copy)
{
    g_autoptr(GstBuffer) frame = wrap(scene, pixels);
    GstClockTime start = gst_util_get_timestamp();
    if (way == COPY)
        memcpy(copy, pixels, FRAME_BYTES);
    if (way == OURS)
        gst_buffer_unref(rig_run(rig, g_steal_pointer(&frame)));
#if defined(HAVE_OPENCV)
    for (int i = 0; way == OPENCV && i < (scene->width ? N_PEOPLE : 1); i++)
        opencv_hide(pixels, WIDTH, HEIGHT, hidden_rect(scene, i), blurs);
#endif
    return gst_util_get_timestamp() - start;
}

/* The two have different grids, so they agree only on which pixels change. */
static void check_hides(Way way, const Scene *scene, Rig *rig, bool blurs, guint8 *pixels)
{
    for (gsize i = 0; i < FRAME_BYTES; i++)
        pixels[i] = (i + i / WIDTH) % 2 * 255;
    time_once(way, scene, rig, blurs, pixels, NULL);
    for (int i = 0; i < N_PEOPLE; i++) {
        HiddenRect rect = hidden_rect(scene, i);
        for (int y = rect.y + 2; y < rect.y + rect.height - 2; y++)
            for (int x = rect.x + 2; x < rect.x + rect.width - 2; x++)
                g_assert_cmpint(ABS(pixels[y * WIDTH + x] - 128), <, 16);
    }
}

static void measure_scene(const Scene *scene, bool blurs)
{
#if defined(HAVE_OPENCV)
    const Way n_ways = N_WAYS;
#else
    const Way n_ways = OPENCV;
#endif
    const char *mode = blurs ? "blur" : "pixelate";
    g_autofree char *line = g_strdup_printf("nnblur mode=%s invert=%d", mode, !scene->width);
    g_autoptr(Rig) rig = rig_new(line, VIDEO("NV12", 1920, 1080));
    g_autoptr(GstBuffer) frames = buffer_filled((N_FRAMES + 1) * FRAME_BYTES, 99);
    guint8 *pixels = (guint8 *)address_of(frames, 0);
    for (Way way = OURS; way < n_ways; way++)
        check_hides(way, scene, rig, blurs, pixels);

    double least[N_WAYS] = {0};
    for (guint turn = 0; turn < ROUNDS * n_ways; turn++) {
        Way way = turn % n_ways;
        double time = 0;
        for (int i = 0; i < N_FRAMES; i++)
            time += (double)time_once(way, scene, rig, blurs, pixels + i * FRAME_BYTES,
                                      pixels + N_FRAMES * FRAME_BYTES) /
                    GST_USECOND / N_FRAMES;
        least[way] = least[way] ? MIN(least[way], time) : time;
    }
    printf("| %s | %s | %.0f |", scene->name, mode, least[COPY]);
    for (Way way = OURS; way < N_WAYS; way++)
        printf(way < n_ways ? " %.0f (%.2f) |" : " |", least[way], least[way] / least[COPY]);
    printf("\n");
}

void measure_hiding(void)
{
    static const Scene scenes[] = {{"Ten people of 80x220", 80, 220, 32},
                                   {"Ten people of 160x430", 160, 430, 64},
                                   {"Ten people of 320x430, overlapping", 320, 430, 128},
                                   {"The whole frame, as a background", 0, 0, 128}};
    printf("\n## nnblur on 1080p NV12\n\nIn microseconds, and in copies of the frame.\n\n"
           "| Hidden | mode | memcpy | nnblur | OpenCV |\n| --- | --- | --- | --- | --- |\n");
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(scenes); i++)
        measure_scene(&scenes[i / 2], i % 2);
}
