// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/convert/regions.h"

#include <string.h>

#include "gst/nn/results/following/following.h"

/* Another project's detector marks no frame in which it finds nothing, so a few prove little. */
#define BARE_FRAMES_TO_WARN 100

void gst_nn_regions_finish(GstNnRegionChecks *checks, GstBaseTransform *element)
{
    if (checks->has_met_results || !checks->n_bare_frames || checks->has_warned_of_no_results)
        return;
    gst_nn_post_warning(element,
                        "this model runs on each object that an earlier element has found, "
                        "and no frame has had results or regions of interest: put a "
                        "detector before it");
    checks->has_warned_of_no_results = TRUE;
}

/* Its pipeline may have ended before the end of the stream gets here. */
static gboolean is_photo(GstBaseTransform *element, GstBuffer *frame)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(element->sinkpad);
    int rate = 0, unused = 0;
    if (caps)
        gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &rate, &unused);
    return !rate && !GST_BUFFER_DURATION_IS_VALID(frame);
}

/* Whether an earlier model may give this label. If not, `similar` may get one that differs only in
 * case. */
static gboolean may_be_found(const GstNnResults *results, const char *label, const char **similar)
{
    for (guint i = 0; i < results->objects->len; i++)
        if (g_str_equal(((const GstNnObject *)results->objects->pdata[i])->class.label, label))
            return TRUE;
    for (guint i = 0; i < results->runs->len; i++) {
        const GstNnModelRun *run = &g_array_index(results->runs, GstNnModelRun, i);
        if (gst_nn_run_has_label(run, label))
            return TRUE;
        if (!run->labels)
            continue;
        GHashTableIter iterator;
        g_hash_table_iter_init(&iterator, run->labels);
        for (gpointer other; g_hash_table_iter_next(&iterator, &other, NULL);)
            *similar = g_ascii_strcasecmp(other, label) == 0 ? other : *similar;
    }
    return FALSE;
}

static gboolean knows_every_label(const GstNnResults *results)
{
    gboolean has_detector = FALSE;
    for (guint i = 0; i < results->runs->len; i++) {
        const GstNnModelRun *run = &g_array_index(results->runs, GstNnModelRun, i);
        if (run->has_unknown_labels)
            return FALSE;
        has_detector |= run->labels != NULL;
    }
    return has_detector;
}

static void check_types(GstBaseTransform *element, const GstNnViewSettings *settings,
                        const GstNnResults *results)
{
    const char *similar = NULL;
    /* A label may hold commas itself. */
    if (may_be_found(results, settings->region_type, &similar))
        return;
    for (char **type = settings->region_types; *type; type++) {
        similar = NULL;
        if (may_be_found(results, *type, &similar))
            continue;
        g_autofree char *hint =
            similar ? g_strdup_printf(": they have \"%s\"", similar) : g_strdup("");
        gst_nn_post_warning(
            element, "region-type holds \"%s\", which is none of the earlier models' labels%s",
            *type, hint);
        return;
    }
}

static NnStatus check_align_model(const char *model, const GstNnResults *results, NnError *error)
{
    const char *other = NULL;
    for (guint i = 0; i < results->runs->len; i++)
        if (g_str_equal(g_array_index(results->runs, GstNnModelRun, i).name, model))
            return NN_OK;
    /* An app's editor is known only by the parts that it has given. */
    for (guint i = 0; i < results->objects->len; i++) {
        const GstNnObject *object = results->objects->pdata[i];
        for (const GstNnPart *part = object->parts; part < object->parts + object->n_parts;
             part++) {
            if (g_strcmp0(part->model, model) == 0)
                return NN_OK;
            other = part->kind == &gst_nn_keypoints_kind && part->model ? part->model : other;
        }
    }
    return other ? nn_invalid(error,
                              "align-model \"%s\" is the name of no earlier model: the keypoints "
                              "are from \"%s\"",
                              model, other)
                 : NN_OK;
}

NnStatus gst_nn_regions_receive(GstNnRegionChecks *checks, GstBaseTransform *element,
                                const GstNnViewSettings *settings, GstBuffer *frame, NnRect bounds,
                                GstNnAttachment *attachment, NnError *error)
{
    gst_nn_attachment_receive(attachment, element->sinkpad, frame, bounds);
    const GstNnResults *results = attachment->results;
    if (results->loss)
        return nn_invalid(error, "%s", results->loss);
    checks->has_met_results |= results->objects->len || gst_nn_buffer_get_attachment(frame);
    if (!checks->has_met_results &&
        (++checks->n_bare_frames == BARE_FRAMES_TO_WARN || is_photo(element, frame)))
        gst_nn_regions_finish(checks, element);
    if (settings->region_type && checks->checked_types != g_str_hash(settings->region_type) &&
        knows_every_label(results)) {
        check_types(element, settings, results);
        checks->checked_types = g_str_hash(settings->region_type);
    }
    return settings->align_model ? check_align_model(settings->align_model, results, error) : NN_OK;
}
