// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/blur/targets.h"

#include "gst/base/settings/names.h"

void gst_nn_targets_set(GstNnTargets *targets, const char *text)
{
    if (targets->labels && g_strcmp0(text, targets->text) == 0)
        return;
    gst_nn_targets_clear(targets);
    *targets = (GstNnTargets){.labels = gst_nn_split_names(text, ','),
                              .text = g_strdup(text),
                              .foreign_labels =
                                  g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

void gst_nn_targets_clear(GstNnTargets *targets)
{
    g_clear_pointer(&targets->labels, g_strfreev);
    g_clear_pointer(&targets->text, g_free);
    g_clear_pointer(&targets->foreign_labels, g_hash_table_unref);
}

static const GstNnModelRun *run_at(const GstNnResults *results, guint index)
{
    return &g_array_index(results->runs, GstNnModelRun, index);
}

static gboolean names(const GstNnTargets *targets, const char *label)
{
    return g_strv_contains((const char *const *)targets->labels, label) ||
           g_strcmp0(targets->text, label) == 0;
}

static gboolean exists(const GstNnTargets *targets, const GstNnResults *results, const char *label)
{
    for (guint i = 0; i < results->runs->len; i++)
        if (gst_nn_run_has_label(run_at(results, i), label))
            return TRUE;
    return g_hash_table_contains(targets->foreign_labels, label);
}

static void note_foreign_labels(GstNnTargets *targets, const GstNnResults *results)
{
    for (guint i = 0; i < results->objects->len; i++) {
        const char *label = ((const GstNnObject *)results->objects->pdata[i])->class.label;
        if (names(targets, label) && !exists(targets, results, label))
            g_hash_table_add(targets->foreign_labels, g_strdup(label));
    }
}

static NnStatus refuse_label(const GstNnResults *results, const char *label, NnError *error)
{
    const char *similar = NULL;
    gboolean has_names = FALSE;
    for (guint i = 0; i < results->runs->len; i++) {
        GHashTableIter iterator;
        if (!run_at(results, i)->labels)
            continue;
        g_hash_table_iter_init(&iterator, run_at(results, i)->labels);
        for (gpointer other; g_hash_table_iter_next(&iterator, &other, NULL); has_names = TRUE)
            similar = g_ascii_strcasecmp(other, label) == 0 ? other : similar;
    }
    g_autofree char *advice =
        similar     ? g_strdup_printf("they have \"%s\"", similar)
        : has_names ? g_strdup("check its spelling, and their labels and classes")
                    : g_strdup("they name no classes, so set their labels, or give class numbers");
    return nn_invalid(error,
                      "region-type holds \"%.200s\", which is none of the labels that the earlier "
                      "models give: %s",
                      label, advice);
}

NnStatus gst_nn_targets_check(GstNnTargets *targets, const GstNnResults *results,
                              gboolean *are_certain, NnError *error)
{
    gboolean knows_every_label = gst_nn_results_have_detector(results, 0);
    for (guint i = 0; i < results->runs->len; i++)
        knows_every_label &= !run_at(results, i)->has_unknown_labels;
    note_foreign_labels(targets, results);
    *are_certain = TRUE;
    if (targets->text && exists(targets, results, targets->text))
        return NN_OK;
    for (char **label = targets->labels; *label; label++) {
        if (exists(targets, results, *label))
            continue;
        if (knows_every_label)
            return refuse_label(results, *label, error);
        *are_certain = FALSE;
    }
    return NN_OK;
}

gboolean gst_nn_targets_include(const GstNnTargets *targets, const GstNnObject *object)
{
    if (*targets->labels)
        return names(targets, object->class.label);
    return object->id >= 0 || !gst_nn_class_is_background(&object->class);
}

static gboolean may_find_target(const GstNnTargets *targets, const GstNnModelRun *run)
{
    /* An app may have renamed any model's objects. */
    if (!*targets->labels || run->has_unknown_labels || g_hash_table_size(targets->foreign_labels))
        return gst_nn_run_may_find_objects(run);
    for (char **label = targets->labels; *label; label++)
        if (gst_nn_run_has_label(run, *label))
            return TRUE;
    return gst_nn_run_has_label(run, targets->text);
}

gboolean gst_nn_targets_may_be_in_withdrawn(const GstNnTargets *targets,
                                            const GstNnResults *results)
{
    for (guint i = 0; i < results->runs->len; i++)
        if (run_at(results, i)->missed_withdrawn && may_find_target(targets, run_at(results, i)))
            return TRUE;
    return FALSE;
}

GstClockTime gst_nn_targets_result_age(const GstNnTargets *targets, const GstNnResults *results)
{
    /* A model may look only inside an earlier one's objects, so those count too. */
    GstClockTime oldest = 0, needed = 0;
    for (guint i = 0; i < results->runs->len; i++) {
        const GstNnModelRun *run = run_at(results, i);
        if (gst_nn_run_may_find_objects(run))
            oldest = MAX(oldest, run->result_age);
        if (may_find_target(targets, run))
            needed = oldest;
    }
    return needed;
}
