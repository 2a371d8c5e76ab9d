// SPDX-License-Identifier: LGPL-2.1-or-later
/* Text, and the share that our elements take of a pipeline with a model. */
#include <gst/video/video.h>
#include <stdio.h>

#include "tests/benchmarks/hiding.h"
#include "tests/benchmarks/overlay.h"
#include "tests/benchmarks/race.h"
#include "tests/benchmarks/results.h"
#include "tests/support/rig.h"

static void fill_text(const void *size, void *input, int seed)
{
    static const char sample[] = "I can't, won't!! Really?! We 'll see (maybe). ";
    for (size_t i = 0; i < *(const size_t *)size; i++)
        ((char *)input)[i] = sample[i % (sizeof sample - 1)];
}

static void measure_text(void)
{
    printf("\n## Text\n\n| Bytes | ns a byte |\n| --- | --- |\n");
    for (size_t size = 8192; size <= 8 << 20; size *= 32)
        printf("| %zu | %.1f |\n", size,
               run_race(&(Setup){"nntextnorm", "text/x-raw,format=utf8", size, fill_text, &size},
                        NULL, NULL)
                       .ours *
                   1e9 / (double)size);
}

/* Each line has `count` of its part: regions of one frame, or cameras of one batch. */
static double time_many(gboolean are_pads, int count)
{
    g_autoptr(GString) line = g_string_new("nnconvert regions=true width=64 height=64");
    if (are_pads)
        g_string_assign(line, "nnconvert width=64 height=64 ! tee name=t nnbatch name=b");
    for (int i = 0; i < count && are_pads; i++)
        g_string_append(line, " t. ! identity ! b.");
    g_autoptr(Rig) rig = rig_new(line->str, VIDEO("NV12", 1280, 720));
    g_autoptr(GstBuffer) frame = buffer_filled(1280 * 720 * 3 / 2, 99);
    for (int i = 0; i < count && !are_pads; i++)
        gst_buffer_add_video_region_of_interest_meta(frame, "box", i % 1000, i % 500, 100 + i % 9,
                                                     100);
    GstClockTime least = GST_CLOCK_TIME_NONE;
    for (int round = 0; round < 30; round++) {
        GstClockTime start = gst_util_get_timestamp();
        gst_harness_push(rig->harness, gst_buffer_ref(frame));
        for (int i = 0; i < (are_pads ? 1 : count); i++)
            gst_buffer_unref(gst_harness_pull(rig->harness));
        least = MIN(least, gst_util_get_timestamp() - start);
    }
    return (double)least / GST_USECOND / count;
}

static void measure_many(void)
{
    printf("\n## Regions and pads, to 64x64\n\n| Count | us a region | us a pad of nnbatch |\n"
           "| --- | --- | --- |\n");
    for (int count = 10; count <= 1000; count *= 10)
        printf("| %d | %.1f | %.1f |\n", count, time_many(FALSE, count), time_many(TRUE, count));
    printf("| 10000 | %.1f | |\n", time_many(FALSE, 10000));
}

static GstClockTime in_model, model_started;

static GstPadProbeReturn time_model(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    if (GST_PAD_IS_SINK(pad))
        model_started = gst_util_get_timestamp();
    else
        in_model += gst_util_get_timestamp() - model_started;
    return GST_PAD_PROBE_OK;
}

static void measure_model(const char *folder)
{
    static const FrameJob camera = {"", FORMAT_NV12, 1280, 720};
    const int frames = 100;
    g_autofree char *line =
        g_strdup_printf("nnconvert config=\"%s\" ! nnonnx name=e model=\"%s/model.onnx\" ! "
                        "nnsoftmax ! nnlabels top-k=3",
                        folder, folder);
    g_autoptr(Rig) rig = rig_new(line, VIDEO("NV12", 1280, 720));
    g_autoptr(GstBuffer) frame = buffer_filled(frame_bytes(&camera), 0);
    paint_frame(&camera, (uint8_t *)address_of(frame, 0), 0);
    gst_buffer_unref(rig_run(rig, gst_buffer_ref(frame)));
    for (GList *pad = rig_element(rig)->pads; pad; pad = pad->next)
        gst_pad_add_probe(pad->data, GST_PAD_PROBE_TYPE_BUFFER, time_model, NULL, NULL);
    GstClockTime start = gst_util_get_timestamp();
    for (int i = 0; i < frames; i++)
        gst_buffer_unref(rig_run(rig, gst_buffer_ref(frame)));
    double model = (double)in_model / GST_MSECOND / frames,
           others = (double)(gst_util_get_timestamp() - start) / GST_MSECOND / frames - model;
    printf("\n## 720p NV12 through ResNet-18\n\nnnonnx takes %.2f ms a frame on %u threads. The "
           "other elements take %.2f ms, or %.1f%% of that.\n",
           model, g_get_num_processors(), others, 100 * others / model);
}

void measure_pipelines(void)
{
    if (is_wanted("scaling"))
        measure_many();
    if (is_wanted("overlay"))
        measure_overlay();
    if (is_wanted("hiding"))
        measure_hiding();
    if (is_wanted("results"))
        measure_results();
    if (is_wanted("text"))
        measure_text();
    if (is_wanted("model") && g_getenv("NN_MODEL"))
        measure_model(g_getenv("NN_MODEL"));
}
