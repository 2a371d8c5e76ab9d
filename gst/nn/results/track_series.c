// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/nn/results/store.h"

GstNnTrackSeries *gst_nn_track_series_new(void)
{
    GstNnTrackSeries *series = g_atomic_rc_box_new0(GstNnTrackSeries);
    series->id = gst_nn_new_id();
    series->open = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    g_mutex_init(&series->lock);
    return series;
}

GstNnTrackSeries *gst_nn_track_series_ref(GstNnTrackSeries *series)
{
    return series ? g_atomic_rc_box_acquire(series) : NULL;
}

static void clear_series(gpointer series)
{
    g_hash_table_unref(((GstNnTrackSeries *)series)->open);
    g_mutex_clear(&((GstNnTrackSeries *)series)->lock);
}

void gst_nn_track_series_unref(GstNnTrackSeries *series)
{
    g_atomic_rc_box_release_full(series, clear_series);
}

gint64 gst_nn_track_series_next(GstNnTrackSeries *series)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&series->lock);
    return ++series->last_number;
}

gint64 gst_nn_track_series_start(GstNnTrackSeries *series)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&series->lock);
    GstNnTrackHold *hold = g_new(GstNnTrackHold, 1);
    *hold = (GstNnTrackHold){.number = ++series->last_number, .time = GST_CLOCK_TIME_NONE};
    g_hash_table_insert(series->open, &hold->number, hold);
    return hold->number;
}

GstNnTrackHold gst_nn_track_series_get_hold(GstNnTrackSeries *series, gint64 number)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&series->lock);
    return *(const GstNnTrackHold *)g_hash_table_lookup(series->open, &number);
}

void gst_nn_track_series_end(GstNnTrackSeries *series, gint64 number)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&series->lock);
    g_hash_table_remove(series->open, &number);
}

void gst_nn_track_series_hold(GstNnTrackSeries *series, gint64 number, GstClockTime time,
                              GstNnBox box, NnRect frame)
{
    if (!series)
        return;
    NnCoordinateMap to_fractions =
        gst_nn_map_between(gst_nn_box_of_rect(frame), (GstNnBox){0, 0, 1, 1});
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&series->lock);
    GstNnTrackHold *hold = g_hash_table_lookup(series->open, &number);
    if (hold)
        *hold = (GstNnTrackHold){number, TRUE, time, gst_nn_box_map(box, &to_fractions)};
}

void gst_nn_track_series_release(GstNnTrackSeries *series, gint64 number)
{
    if (!series)
        return;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&series->lock);
    GstNnTrackHold *hold = g_hash_table_lookup(series->open, &number);
    if (hold)
        hold->is_held = FALSE;
}
