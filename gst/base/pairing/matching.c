// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/base/pairing/matching.h"

#include "gst/base/negotiation.h"
#include "gst/nn/geometry.h"

/* Timestamps this close count as equal, since a change of time base may round them. */
#define TIME_TOLERANCE (100 * GST_USECOND)
/* A longer step between two timestamps may mean that one of them is wrong. */
#define MAX_TIMESTAMP_STEP GST_SECOND
/* How many frames ahead to search for a result's frame. H.264 reorders at most 16 frames, and a
 * default queue holds 200. */
#define SHORT_SEARCH 16
#define LONG_SEARCH 256

static void clear_part(gpointer data)
{
    GstNnOutputPart *part = data;
    gst_buffer_unref(part->buffer);
    gst_caps_unref(part->caps);
    gst_clear_event(&part->description);
}

static void clear_result(gpointer result)
{
    g_array_unref(((GstNnOutputSet *)result)->parts);
}

void gst_nn_output_set_unref(GstNnOutputSet *result)
{
    g_atomic_rc_box_release_full(result, clear_result);
}

static gboolean are_timed(GstClockTime a, GstClockTime b)
{
    return GST_CLOCK_TIME_IS_VALID(a) && GST_CLOCK_TIME_IS_VALID(b);
}

static GstClockTime distance(GstClockTime a, GstClockTime b)
{
    return a > b ? a - b : b - a;
}

/* Two missing timestamps count as equal. */
static gboolean is_same_time(GstClockTime a, GstClockTime b)
{
    return are_timed(a, b) ? distance(a, b) <= TIME_TOLERANCE : a == b;
}

static gboolean is_after(GstClockTime a, GstClockTime b)
{
    return are_timed(a, b) && a > b && a - b > TIME_TOLERANCE;
}

static gboolean is_soon_after(GstClockTime a, GstClockTime b)
{
    return is_after(a, b) && a - b <= MAX_TIMESTAMP_STEP;
}

static gboolean is_deliberate(GstNnGapKind kind)
{
    return kind == GST_NN_GAP_SKIPPED || kind == GST_NN_GAP_UNCHANGED;
}

void gst_nn_matcher_add_result(GstNnMatcher *matcher, const GstNnOutputPart *part,
                               GstClockTime time, gint64 now)
{
    GstBuffer *buffer = part->buffer;
    GstNnGapKind kind = gst_nn_gap_get_kind(buffer);
    GstNnStamp stamp = {time, GST_BUFFER_DURATION(buffer), gst_nn_origin_get_memory_id(buffer),
                        gst_nn_origin_get_frame_number(buffer)};
    GstNnGeometry geometry = {0};
    if (kind == GST_NN_GAP_FILLER)
        return;
    gboolean is_gap = kind != GST_NN_GAP_NONE && kind != GST_NN_GAP_NOTHING_FOUND;
    /* A skipped frame doesn't make up for one that the model missed. */
    if (!is_deliberate(kind) || !matcher->pending_gap)
        matcher->pending_gap = is_gap ? kind : GST_NN_GAP_NONE;
    gst_nn_geometry_from_buffer(&geometry, buffer, 0);
    int index = MAX(geometry.region_index, geometry.tile_index);

    /* The regions or tiles of a frame come in order, though a leaky queue may have dropped some. */
    GstNnOutputSet *result = g_queue_peek_tail(&matcher->results);
    if (!result || result->is_complete || index <= result->last_region ||
        result->stream_seqnum != matcher->results_seqnum ||
        !is_same_time(time, result->stamp.time) || stamp.memory_id != result->stamp.memory_id ||
        stamp.number != result->stamp.number) {
        if (result)
            result->is_complete = TRUE;
        result = g_atomic_rc_box_new0(GstNnOutputSet);
        result->stamp = stamp;
        result->stream_seqnum = matcher->results_seqnum;
        result->kind = is_gap ? kind : GST_NN_GAP_NONE;
        result->is_of_regions = gst_nn_origin_get_region(buffer) != NULL;
        result->parts = g_array_new(FALSE, FALSE, sizeof(GstNnOutputPart));
        g_array_set_clear_func(result->parts, clear_part);
        g_queue_push_tail(&matcher->results, result);
    }
    if (kind == GST_NN_GAP_NONE) {
        GstNnOutputPart kept = {.buffer = gst_buffer_ref(buffer), .caps = gst_caps_ref(part->caps)};
        gst_event_replace(&kept.description, part->description);
        g_array_append_val(result->parts, kept);
    }
    gsize bytes = gst_nn_held_size(buffer);
    result->bytes += bytes;
    matcher->result_bytes += bytes;
    result->last_region = index;
    result->is_complete = index >= MAX(geometry.region_count, geometry.tile_count) - 1;
    result->arrival = now;
}

void gst_nn_matcher_drop_oldest_result(GstNnMatcher *matcher)
{
    g_autoptr(GstNnOutputSet) result = g_queue_pop_head(&matcher->results);
    matcher->result_bytes -= result->bytes;
}

void gst_nn_matcher_remove_frame(GstNnMatcher *matcher, const GstNnStamp *frame)
{
    g_queue_remove(&matcher->frames, frame);
    matcher->n_without_result = 0;
}

gboolean gst_nn_matcher_has_numbered_result(const GstNnMatcher *matcher)
{
    const GstNnOutputSet *oldest = matcher->results.head ? matcher->results.head->data : NULL;
    return oldest && oldest->is_complete && oldest->stamp.number;
}

static void forget_latest(GstNnMatcher *matcher)
{
    g_clear_pointer(&matcher->latest, gst_nn_output_set_unref);
    matcher->counted_age = 0;
    matcher->first_frame_at = 0;
    matcher->expiry = (GstNnExpiry){0};
}

static gboolean is_from_past_stream(const GstNnMatcher *matcher, const GstNnOutputSet *result)
{
    if (result->stamp.number && matcher->first_number)
        return result->stamp.number < matcher->first_number;
    return gst_nn_streams_is_past(&matcher->streams, result->stream_seqnum, result->stamp.time);
}

/* Whether it is a result for later frames to get, or an unchanged frame that renews the latest. */
static gboolean can_promote(const GstNnMatcher *matcher, const GstNnOutputSet *result)
{
    return (result->kind == GST_NN_GAP_NONE ||
            (result->kind == GST_NN_GAP_UNCHANGED && matcher->latest)) &&
           !is_from_past_stream(matcher, result);
}

/* The oldest result becomes the one that frames without their own get, or renews that one. */
static void promote_oldest_result(GstNnMatcher *matcher, GstClockTime frame_time)
{
    GstNnOutputSet *result = g_queue_peek_head(&matcher->results);
    if (result->kind == GST_NN_GAP_UNCHANGED) {
        matcher->latest->arrival = result->arrival;
        matcher->n_renewals++;
    } else {
        g_clear_pointer(&matcher->latest, gst_nn_output_set_unref);
        matcher->latest = g_atomic_rc_box_acquire(result);
        matcher->n_results++;
        matcher->n_renewals = 0;
    }
    matcher->latest_time = frame_time;
    matcher->latest_number = result->stamp.number;
    matcher->counted_age = 0;
    gst_nn_streams_accept(&matcher->streams, result->stream_seqnum);
    gst_nn_matcher_drop_oldest_result(matcher);
}

/* A frame that the model skipped on purpose shows that it is still running. */
static void note_gap(GstNnMatcher *matcher, GstNnGapKind kind, GstClockTime age)
{
    if (is_deliberate(kind))
        gst_nn_expiry_renew(&matcher->expiry, age);
    else if (kind != GST_NN_GAP_NONE)
        gst_nn_expiry_stop_renewing(&matcher->expiry);
}

/* Until there has been an interval between results, the branch's frame rate stands in for one. */
static gboolean is_within_declared_pace(const GstNnMatcher *matcher, GstClockTime age)
{
    const GArray *parts = matcher->latest ? matcher->latest->parts : NULL;
    return !matcher->expiry.n_intervals && parts && parts->len &&
           age / 2 <= gst_nn_frame_period(g_array_index(parts, GstNnOutputPart, 0).caps);
}

static gboolean is_fresh(GstNnMatcher *matcher, GstClockTime age)
{
    if (matcher->has_max_age)
        return age <= matcher->max_age;
    return age / 2 < matcher->expected_interval || is_within_declared_pace(matcher, age) ||
           gst_nn_expiry_check(&matcher->expiry, age);
}

static const GstNnStamp *peek_frame(GstNnMatcher *matcher)
{
    const GstNnStamp *frame = g_queue_peek_head(&matcher->frames);
    gst_nn_span_add(&matcher->streams.span, frame->time, frame->duration);
    if (!matcher->first_number)
        matcher->first_number = frame->number;
    return frame;
}

static void assign_latest_result(GstNnMatcher *matcher, gboolean is_valid, GstNnMatch *match)
{
    const GstNnStamp *frame = g_queue_pop_head(&matcher->frames);
    match->result = matcher->latest && is_valid ? g_atomic_rc_box_acquire(matcher->latest) : NULL;
    match->n_renewals = matcher->n_renewals;
    match->result_time = matcher->latest_time;
    match->stream = matcher->streams.count;
    matcher->previous_time = frame->time;
    matcher->has_previous = TRUE;
}

/* Offline */

/* A pool reuses memory for later frames, so the time must match too. It may be off by half a frame,
 * since videorate moves the nearest frame onto its own grid. */
static gboolean has_same_memory(const GstNnOutputSet *result, const GstNnStamp *frame)
{
    GstClockTime time = result->stamp.time;
    return result->stamp.memory_id && result->stamp.memory_id == frame->memory_id &&
           (!are_timed(time, frame->time) ||
            distance(time, frame->time) <= frame->duration / 2 + TIME_TOLERANCE);
}

static gboolean has_same_time(const GstNnOutputSet *result, const GstNnStamp *frame)
{
    const GstNnStamp *stamp = &result->stamp;
    if (!result->has_matched && is_same_time(stamp->time, frame->time))
        return TRUE;
    /* A plain GAP covers every frame whose middle it spans. */
    return result->kind == GST_NN_GAP_PLAIN && is_after(frame->time, stamp->time) &&
           GST_CLOCK_TIME_IS_VALID(stamp->duration) &&
           frame->time - stamp->time + frame->duration / 2 < stamp->duration;
}

/* The position of the first waiting frame that fits, or -1. */
static int find_frame(const GstNnMatcher *matcher, const GstNnOutputSet *result,
                      gboolean (*fits)(const GstNnOutputSet *, const GstNnStamp *))
{
    int position = 0;
    for (const GList *link = matcher->frames.head; link; link = link->next, position++)
        if (fits(result, link->data))
            return position;
    return -1;
}

/* A frame has the result's time but another memory. Either an element copies the frames on one
 * branch, or the result belongs to a later frame with the same time. */
static gboolean may_be_for_later_frame(GstNnMatcher *matcher, const GstNnOutputSet *result)
{
    if (!result->stamp.memory_id || matcher->frames.length > LONG_SEARCH)
        return FALSE;
    return matcher->memory == GST_NN_MEMORY_SHARED ||
           (matcher->memory == GST_NN_MEMORY_UNKNOWN &&
            has_same_time(result, g_queue_peek_tail(&matcher->frames)));
}

static int locate_next_result(const GstNnMatcher *matcher)
{
    const GList *next = matcher->results.head->next;
    return next ? find_frame(matcher, next->data, has_same_time) : -1;
}

static gboolean has_searched_enough(const GstNnMatcher *matcher, const GstNnOutputSet *result)
{
    GstClockTime time = result->stamp.time;
    const GstNnStamp *frame = matcher->frames.head->data;
    gboolean is_in_order = (!matcher->has_previous || is_after(time, matcher->previous_time)) &&
                           (is_after(frame->time, time) || is_soon_after(time, frame->time));
    return result->search_is_over ||
           matcher->frames.length >
               (is_in_order || locate_next_result(matcher) >= 0 ? SHORT_SEARCH : LONG_SEARCH);
}

enum { SEARCH_ON = -1, FRAME_IS_GONE = -2 };

/* Returns the index of the result's frame among the waiting frames. For a frame that has yet to
 * arrive, any index over 0 will do. */
static int locate(GstNnMatcher *matcher, GstNnOutputSet *result, gboolean no_more_frames)
{
    const GstNnStamp *frame = g_queue_peek_head(&matcher->frames);
    GstClockTime time = result->stamp.time;
    if (result->stamp.number && frame->number)
        return result->stamp.number < frame->number ? FRAME_IS_GONE
                                                    : result->stamp.number > frame->number;
    if (result->has_matched)
        return has_same_time(result, frame) ? 0 : FRAME_IS_GONE;
    /* A GAP event always has a time, even in place of a buffer that had none. */
    if (result->kind == GST_NN_GAP_PLAIN && !GST_CLOCK_TIME_IS_VALID(frame->time))
        return 0;

    int position = find_frame(matcher, result, has_same_memory);
    if (position >= 0) {
        matcher->memory = GST_NN_MEMORY_SHARED;
        return position;
    }
    position = find_frame(matcher, result, has_same_time);
    if (position >= 0) {
        if (!no_more_frames && may_be_for_later_frame(matcher, result))
            return SEARCH_ON;
        if (result->stamp.memory_id)
            matcher->memory = GST_NN_MEMORY_SEPARATE;
        matcher->times_have_matched = TRUE;
        return position;
    }

    if (!no_more_frames && !has_searched_enough(matcher, result))
        return SEARCH_ON;
    result->search_is_over = TRUE;
    /* One of the branches loses or invents the timestamps, so only the order is left. */
    if (!are_timed(time, frame->time) && !matcher->times_have_matched &&
        matcher->memory != GST_NN_MEMORY_SHARED)
        return 0;
    return is_after(time, frame->time) && locate_next_result(matcher) != 0 ? 1 : FRAME_IS_GONE;
}

/* How old the latest result is at this time. Where timestamps can't say, durations are counted. */
static GstClockTime age_at(const GstNnMatcher *matcher, GstClockTime time)
{
    return is_after(time, matcher->latest_time) ? time - matcher->latest_time
                                                : matcher->counted_age;
}

static void promote_offline(GstNnMatcher *matcher, GstClockTime frame_time)
{
    const GstNnOutputSet *result = g_queue_peek_head(&matcher->results);
    /* An unchanged frame says nothing of the model's pace. */
    gboolean shows_pace = matcher->latest && result->kind == GST_NN_GAP_NONE;
    gst_nn_expiry_start(&matcher->expiry, shows_pace ? age_at(matcher, frame_time) : 0);
    promote_oldest_result(matcher, frame_time);
}

/* `gap` is what the model's branch has said about this frame, if anything. */
static void assign_earlier_result(GstNnMatcher *matcher, GstNnGapKind gap, GstNnMatch *match)
{
    const GstNnStamp *frame = g_queue_peek_head(&matcher->frames);
    matcher->counted_age += frame->duration;
    match->is_own = FALSE;
    match->age = age_at(matcher, frame->time);
    note_gap(matcher, gap, match->age);
    assign_latest_result(matcher, is_fresh(matcher, match->age), match);
}

static void assign_own_result(GstNnMatcher *matcher, GstNnMatch *match)
{
    GstNnOutputSet *result = g_queue_peek_head(&matcher->results);
    GstClockTime frame_time = ((const GstNnStamp *)g_queue_peek_head(&matcher->frames))->time;
    GstNnGapKind kind = result->kind;
    if (kind == GST_NN_GAP_NONE || can_promote(matcher, result)) {
        promote_offline(matcher, frame_time);
        *match = (GstNnMatch){.is_own = kind == GST_NN_GAP_NONE,
                              .is_unchanged = kind == GST_NN_GAP_UNCHANGED};
        assign_latest_result(matcher, TRUE, match);
        return;
    }
    if (kind == GST_NN_GAP_PLAIN && GST_CLOCK_TIME_IS_VALID(frame_time))
        result->has_matched = TRUE;
    else
        gst_nn_matcher_drop_oldest_result(matcher);
    assign_earlier_result(matcher, kind, match);
}

/* The oldest result has lost its frame. It serves the frames after that, if they are of its stream.
 */
static void use_result_without_frame(GstNnMatcher *matcher)
{
    const GstNnOutputSet *result = g_queue_peek_head(&matcher->results);
    if (can_promote(matcher, result))
        promote_offline(matcher, result->stamp.time);
    else
        gst_nn_matcher_drop_oldest_result(matcher);
}

/* A branch may skip frames without GAP events, as videorate does. Until its pace is known, a result
 * that waits for a later frame shows that the skip is on purpose. */
static GstNnGapKind implied_gap(GstNnMatcher *matcher)
{
    const GstNnOutputSet *next = g_queue_peek_head(&matcher->results);
    return next && !matcher->expiry.n_intervals &&
                   (next->kind == GST_NN_GAP_NONE || next->kind == GST_NN_GAP_SKIPPED)
               ? GST_NN_GAP_SKIPPED
               : GST_NN_GAP_NONE;
}

GstNnMatchStatus gst_nn_matcher_match_offline(GstNnMatcher *matcher, gboolean no_more_frames,
                                              GstNnMatch *match)
{
    const GstNnStamp *frame = peek_frame(matcher);
    while (!matcher->n_without_result && matcher->results.length) {
        GstNnOutputSet *result = g_queue_peek_head(&matcher->results);
        int position = locate(matcher, result, no_more_frames);
        /* If the only result is older than the frame, the frame's own result may be next. */
        if (position == SEARCH_ON)
            return matcher->results.length == 1 && !matcher->results_ended &&
                           is_after(frame->time, result->stamp.time)
                       ? GST_NN_NEEDS_RESULT
                       : GST_NN_NEEDS_FRAMES;
        if (position <= 0 && !result->is_complete && !matcher->results_ended)
            return GST_NN_NEEDS_RESULT;
        if (position == 0) {
            assign_own_result(matcher, match);
            return GST_NN_MATCHED;
        }
        if (position == FRAME_IS_GONE)
            use_result_without_frame(matcher);
        else
            matcher->n_without_result = position;
    }
    if (!matcher->n_without_result && !matcher->results_ended)
        return GST_NN_NEEDS_RESULT;
    matcher->n_without_result -= matcher->n_without_result > 0;
    assign_earlier_result(matcher, implied_gap(matcher), match);
    return GST_NN_MATCHED;
}

/* Live */

static GstClockTime time_since_arrival(const GstNnOutputSet *result, gint64 now)
{
    return (GstClockTime)(now - result->arrival) * GST_USECOND;
}

/* A result waits for its frame if the video is slightly behind. Without a number it waits only
 * briefly, since a timestamp may be wrong. */
static gboolean is_early(const GstNnMatcher *matcher, const GstNnOutputSet *result,
                         const GstNnStamp *frame, gint64 now)
{
    if (result->stamp.number && frame->number)
        return result->stamp.number > frame->number;
    return (is_soon_after(result->stamp.time, frame->time) ||
            gst_nn_streams_is_future(&matcher->streams, result->stream_seqnum)) &&
           time_since_arrival(result, now) <= MAX_TIMESTAMP_STEP;
}

/* Counts the queued results up to the newest one that this frame may use. */
static guint count_due_results(GstNnMatcher *matcher, const GstNnStamp *frame, gint64 now)
{
    guint count = matcher->results.length;
    for (const GList *link = matcher->results.tail; link; link = link->prev, count--) {
        GstNnOutputSet *result = link->data;
        if ((result->kind != GST_NN_GAP_NONE && result->kind != GST_NN_GAP_UNCHANGED) ||
            !result->is_complete)
            continue;
        if (!is_early(matcher, result, frame, now))
            break;
        result->was_early = TRUE;
    }
    return count;
}

/* Returns whether the latest result is new or renewed. */
static gboolean promote_due_results(GstNnMatcher *matcher, const GstNnStamp *frame, gint64 now)
{
    gboolean has_promoted = FALSE;
    for (guint n_due = count_due_results(matcher, frame, now); n_due; n_due--) {
        GstNnOutputSet *result = g_queue_peek_head(&matcher->results);
        if (!can_promote(matcher, result)) {
            gst_nn_matcher_drop_oldest_result(matcher);
            continue;
        }
        gboolean was_early = result->was_early;
        promote_oldest_result(matcher, result->stamp.time);
        has_promoted = TRUE;
        if (was_early)
            matcher->latest->arrival = now;
        if (was_early && is_soon_after(frame->time, matcher->latest_time))
            matcher->counted_age = frame->time - matcher->latest_time;
    }
    return has_promoted;
}

/* Promotes the due results, and records the interval between results. For a stream's first result
 * it records the time since the first frame, which covers both a slow model and a slow source. */
static gboolean update_latest_live(GstNnMatcher *matcher, const GstNnStamp *frame, gint64 now)
{
    if (!matcher->first_frame_at)
        matcher->first_frame_at = now;
    gboolean is_first = !matcher->latest;
    gint64 since = is_first ? matcher->first_frame_at : matcher->latest->arrival;
    GstClockTime counted = matcher->counted_age;
    guint64 n_results = matcher->n_results;
    if (!promote_due_results(matcher, frame, now))
        return FALSE;
    gint64 elapsed = (is_first ? now : matcher->latest->arrival) - since;
    gst_nn_expiry_start(&matcher->expiry,
                        matcher->n_results == n_results
                            ? 0
                            : MAX((GstClockTime)MAX(elapsed, 0) * GST_USECOND, counted));
    return TRUE;
}

static gboolean is_of_latest_result(const GstNnMatcher *matcher, const GstNnStamp *frame)
{
    if (matcher->latest_number && frame->number)
        return matcher->latest_number == frame->number;
    return are_timed(frame->time, matcher->latest_time) &&
           is_same_time(frame->time, matcher->latest_time);
}

void gst_nn_matcher_match_live(GstNnMatcher *matcher, gint64 now, GstNnMatch *match)
{
    const GstNnStamp *frame = peek_frame(matcher);
    matcher->n_without_result = 0;
    if (matcher->has_previous && is_soon_after(frame->time, matcher->previous_time))
        matcher->counted_age += frame->time - matcher->previous_time;
    else if (matcher->has_previous && is_soon_after(matcher->previous_time, frame->time))
        matcher->counted_age -= MIN(matcher->counted_age, matcher->previous_time - frame->time);
    gboolean is_new = update_latest_live(matcher, frame, now);
    GstNnGapKind gap = matcher->pending_gap;
    matcher->pending_gap = GST_NN_GAP_NONE;

    *match = (GstNnMatch){0};
    if (!matcher->latest) {
        assign_latest_result(matcher, FALSE, match);
        return;
    }
    /* An app may push live frames faster than the clock runs, so their timestamps count too. */
    GstClockTime time_in_use = MAX(time_since_arrival(matcher->latest, now), matcher->counted_age);
    gboolean is_of_this_frame = is_new && is_of_latest_result(matcher, frame);
    match->is_own = is_of_this_frame && !matcher->n_renewals;
    match->is_unchanged = is_of_this_frame && matcher->n_renewals;
    match->age = is_of_this_frame                              ? 0
                 : is_after(frame->time, matcher->latest_time) ? frame->time - matcher->latest_time
                                                               : time_in_use;
    note_gap(matcher, gap, time_in_use);
    assign_latest_result(matcher, is_of_this_frame || is_fresh(matcher, time_in_use), match);
}

void gst_nn_matcher_start_stream(GstNnMatcher *matcher, guint32 seqnum)
{
    if (!gst_nn_streams_start(&matcher->streams, seqnum))
        return;
    matcher->first_number = 0;
    forget_latest(matcher);
}

void gst_nn_matcher_forget_frames(GstNnMatcher *matcher)
{
    g_queue_clear(&matcher->frames);
    matcher->n_without_result = 0;
    matcher->has_previous = FALSE;
    matcher->first_number = 0;
    gst_nn_streams_flush(&matcher->streams);
    forget_latest(matcher);
}

void gst_nn_matcher_forget_results(GstNnMatcher *matcher)
{
    while (matcher->results.length)
        gst_nn_matcher_drop_oldest_result(matcher);
    matcher->n_without_result = 0;
    matcher->results_ended = FALSE;
    matcher->pending_gap = GST_NN_GAP_NONE;
    forget_latest(matcher);
}
