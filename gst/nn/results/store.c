// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/nn/results/store.h"

#include <math.h>

guint64 gst_nn_new_id(void)
{
    /* 32-bit CPUs have no atomic 64-bit addition in GLib. */
    static GMutex lock;
    static guint64 last;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    return ++last;
}

static void clear_run(gpointer run)
{
    g_ref_string_release(((GstNnModelRun *)run)->name);
    g_clear_pointer(&((GstNnModelRun *)run)->labels, g_hash_table_unref);
}

static GstNnResults *allocate(guint n_objects)
{
    GstNnResults *results = g_new0(GstNnResults, 1);
    g_atomic_ref_count_init(&results->n_references);
    results->runs = g_array_new(FALSE, FALSE, sizeof(GstNnModelRun));
    g_array_set_clear_func(results->runs, clear_run);
    results->objects = g_ptr_array_new_full(n_objects, (GDestroyNotify)gst_nn_object_unref);
    results->segments = g_ptr_array_new_with_free_func((GDestroyNotify)gst_nn_object_unref);
    results->withdrawn = g_ptr_array_new_with_free_func((GDestroyNotify)gst_nn_object_unref);
    results->events = g_ptr_array_new_with_free_func((GDestroyNotify)gst_nn_event_free);
    results->counts = g_ptr_array_new_with_free_func((GDestroyNotify)gst_nn_count_free);
    return results;
}

GstNnResults *gst_nn_results_new(void)
{
    GstNnResults *results = allocate(0);
    results->whole = gst_nn_object_new("", -1, NAN);
    return results;
}

/**
 * gst_nn_results_unref:
 * @results: (transfer full): a frame's results
 *
 * Releases a reference.
 *
 * Since: 0.2
 */
void gst_nn_results_unref(GstNnResults *results)
{
    if (!g_atomic_ref_count_dec(&results->n_references))
        return;
    g_array_unref(results->runs);
    g_ptr_array_unref(results->objects);
    g_ptr_array_unref(results->segments);
    g_ptr_array_unref(results->withdrawn);
    gst_nn_object_unref(results->whole);
    g_ptr_array_unref(results->events);
    g_ptr_array_unref(results->counts);
    gst_nn_event_mark_clear(&results->event_mark);
    g_clear_pointer(&results->track_series, gst_nn_track_series_unref);
    g_clear_pointer(&results->given_tracks, g_bytes_unref);
    g_free(results->loss);
    g_free(results);
}

static GstNnResults *copy_results(const GstNnResults *results)
{
    GstNnResults *copy = allocate(results->objects->len);
    copy->frame = results->frame;
    copy->inference_status = results->inference_status;
    copy->n_partial_runs = results->n_partial_runs;
    copy->whole = gst_nn_object_ref(results->whole);
    copy->next_id = results->next_id;
    gst_nn_event_mark_copy(&copy->event_mark, &results->event_mark);
    copy->track_series = gst_nn_track_series_ref(results->track_series);
    copy->given_tracks = results->given_tracks ? g_bytes_ref(results->given_tracks) : NULL;
    copy->skips_analytics = results->skips_analytics;
    copy->loss = g_strdup(results->loss);
    for (guint i = 0; i < results->runs->len; i++)
        gst_nn_results_add_run(copy, &g_array_index(results->runs, GstNnModelRun, i));
    for (guint i = 0; i < results->objects->len; i++)
        g_ptr_array_add(copy->objects, gst_nn_object_ref(results->objects->pdata[i]));
    for (guint i = 0; i < results->segments->len; i++)
        g_ptr_array_add(copy->segments, gst_nn_object_ref(results->segments->pdata[i]));
    for (guint i = 0; i < results->withdrawn->len; i++)
        g_ptr_array_add(copy->withdrawn, gst_nn_object_ref(results->withdrawn->pdata[i]));
    for (guint i = 0; i < results->events->len; i++)
        gst_nn_results_add_event(copy, results->events->pdata[i]);
    for (guint i = 0; i < results->counts->len; i++)
        g_ptr_array_add(copy->counts, gst_nn_count_copy(results->counts->pdata[i]));
    return copy;
}

GstNnResults *gst_nn_results_make_writable(GstNnResults **results)
{
    if (!g_atomic_ref_count_compare(&(*results)->n_references, 1)) {
        g_autoptr(GstNnResults) shared = *results;
        *results = copy_results(shared);
    }
    return *results;
}

void gst_nn_results_add_run(GstNnResults *results, const GstNnModelRun *run)
{
    g_array_append_vals(results->runs, run, 1);
    g_ref_string_acquire(run->name);
    if (run->labels)
        g_hash_table_ref(run->labels);
}

gboolean gst_nn_results_have_detector(const GstNnResults *results, guint first_run)
{
    for (guint i = first_run; i < results->runs->len; i++) {
        const GstNnModelRun *run = &g_array_index(results->runs, GstNnModelRun, i);
        if (gst_nn_run_may_find_objects(run) && !run->is_of_regions)
            return TRUE;
    }
    return FALSE;
}

void gst_nn_results_add_object(GstNnResults *results, GstNnObject *object)
{
    object->id = results->next_id++;
    g_ptr_array_add(results->objects, object);
}

void gst_nn_results_withdraw_object(GstNnResults *results, guint index)
{
    g_ptr_array_add(results->withdrawn, g_ptr_array_steal_index(results->objects, index));
}

int gst_nn_results_find_object(const GstNnResults *results, int id)
{
    GstNnObject *const *objects = (GstNnObject *const *)results->objects->pdata;
    guint count = results->objects->len;
    /* An id is its object's index until something is removed. */
    if (id >= 0 && (guint)id < count && objects[id]->id == id)
        return id;
    for (guint i = 0; i < count; i++)
        if (objects[i]->id == id)
            return (int)i;
    return -1;
}

void gst_nn_results_record_tracks(GstNnResults *results)
{
    GByteArray *numbers =
        results->given_tracks ? g_bytes_unref_to_array(results->given_tracks) : g_byte_array_new();
    for (guint i = 0; i < results->objects->len; i++) {
        gint64 number = gst_nn_object_get_track(results->objects->pdata[i]);
        if (number >= 0)
            g_byte_array_append(numbers, (const guint8 *)&number, sizeof number);
    }
    results->given_tracks = g_byte_array_free_to_bytes(numbers);
}

gboolean gst_nn_results_had_track(const GstNnResults *results, gint64 number)
{
    gsize size = 0;
    const gint64 *numbers =
        results->given_tracks ? g_bytes_get_data(results->given_tracks, &size) : NULL;
    for (gsize i = 0; i < size / sizeof *numbers; i++)
        if (numbers[i] == number)
            return TRUE;
    return FALSE;
}

void gst_nn_results_release_orphans(GstNnResults *results)
{
    g_autoptr(GHashTable) ids = NULL;
    for (guint i = 0; i < results->objects->len; i++) {
        int parent = ((const GstNnObject *)results->objects->pdata[i])->parent;
        if (parent < 0)
            continue;
        if (!ids) {
            ids = g_hash_table_new(NULL, NULL);
            for (guint k = 0; k < results->objects->len; k++)
                g_hash_table_add(ids,
                                 GINT_TO_POINTER(((GstNnObject *)results->objects->pdata[k])->id));
        }
        if (!g_hash_table_contains(ids, GINT_TO_POINTER(parent)))
            gst_nn_results_edit_object(results, i)->parent = -1;
    }
}

void gst_nn_results_note_loss(GstNnResults *results, char *reason)
{
    if (results->loss)
        g_free(reason);
    else
        results->loss = reason;
}
