// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/base/pairing/sender.h"

#include "gst/base/log.h"
#include "gst/base/queries.h"

#define GST_CAT_DEFAULT gst_nn_pairing_debug

#define POLL_INTERVAL (20 * G_TIME_SPAN_MILLISECOND)
/* While the model runs. Its result wakes the sender at once. */
#define BUSY_POLL_INTERVAL (250 * G_TIME_SPAN_MILLISECOND)
/* A branch that has been idle this long, while a frame waits for it, needs more frames. */
#define IDLE_TIMEOUT (100 * G_TIME_SPAN_MILLISECOND)
/* A busy branch may be blocked on another stream that needs more frames. */
#define BUSY_TIMEOUT G_TIME_SPAN_SECOND
#define TIMEOUT_AT_LIMIT (3 * G_TIME_SPAN_SECOND)
/* A result's frame counts as lost if no video arrives for this long. A result from nnconvert gets
 * longer, since its frame has certainly passed the tee. */
#define SEARCH_TIMEOUT (200 * G_TIME_SPAN_MILLISECOND)
#define LONG_SEARCH_TIMEOUT G_TIME_SPAN_SECOND
/* A seek flushes the model's branch, and the video only once the model has returned. If the video's
 * flush takes longer than this, it may never come. */
#define FLUSH_TIMEOUT (2 * G_TIME_SPAN_SECOND)
/* Live frames that wait for their results hold up the source only once downstream is this far
 * behind. */
#define MAX_LIVE_BACKLOG 3

typedef struct {
    GstMiniObject *object;
    GstNnStamp stamp;
    gsize bytes;
    gint64 arrival; /* In microseconds. */
} Held;

static void free_held(Held *held)
{
    gst_clear_mini_object(&held->object);
    g_free(held);
}

static gboolean is_event(const Held *held, GstEventType type)
{
    return GST_IS_EVENT(held->object) && GST_EVENT_TYPE(held->object) == type;
}

static guint64 get_limit(const GstNnSettings *settings, const char *name)
{
    return g_value_get_uint64(gst_nn_settings_value(settings, name));
}

static gboolean is_full(const GstNnPairing *self, const GstNnSettings *settings)
{
    return self->held_bytes >= get_limit(settings, "max-held-bytes");
}

static gboolean needs_input(GstNnPairing *self)
{
    const guint n_frames = self->matcher.frames.length;
    if (gst_nn_pairing_waits_live(self) && n_frames)
        return n_frames <= MAX_LIVE_BACKLOG || self->match_status != GST_NN_MATCHED;
    if (self->is_sending || !self->held.length)
        return !self->is_sending;
    g_autoptr(GstNnSettings) settings = gst_nn_properties_get(self);
    return self->match_status != GST_NN_MATCHED && !is_full(self, settings) &&
           (self->match_status == GST_NN_NEEDS_FRAMES ||
            self->held.length <= self->depth + self->extra_depth);
}

/* A new frame has come, so the model will never take one that it has not claimed by now. Frames
 * also go if they pile up, as they do for a model's element that swallows them. */
static void drop_unclaimed_frames(GstNnPairing *self)
{
    g_autoptr(GstNnSettings) settings = gst_nn_properties_get(self);
    for (GList *link = self->held.head, *next = NULL; link; link = next) {
        Held *held = link->data;
        next = link->next;
        if (!GST_IS_BUFFER(held->object) ||
            (held->stamp.number <= self->claimed_number && !is_full(self, settings)))
            continue;
        gst_nn_matcher_remove_frame(&self->matcher, &held->stamp);
        self->held_bytes -= held->bytes;
        g_queue_delete_link(&self->held, link);
        free_held(held);
    }
}

GstFlowReturn gst_nn_pairing_submit(GstNnPairing *self, gpointer item, const GstNnStamp *stamp)
{
    Held *held = g_new0(Held, 1);
    held->object = item;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    if (stamp && gst_nn_pairing_waits_live(self))
        drop_unclaimed_frames(self);
    if (stamp) {
        self->newest_number = stamp->number;
        held->stamp = *stamp;
        held->bytes = gst_nn_held_size(item);
        g_queue_push_tail(&self->matcher.frames, &held->stamp);
    }
    self->held_bytes += held->bytes;
    held->arrival = self->last_frame_at = g_get_monotonic_time();
    if (!self->held.length)
        self->last_result_at = self->last_frame_at;
    if (is_event(held, GST_EVENT_EOS) || is_event(held, GST_EVENT_STREAM_START))
        self->video_ended = is_event(held, GST_EVENT_EOS);
    g_queue_push_tail(&self->held, held);
    self->match_status = GST_NN_MATCHED;
    g_cond_broadcast(&self->changed);

    self->upstream_waits = TRUE;
    while (!self->video_flushing && !needs_input(self))
        g_cond_wait(&self->changed, &self->lock);
    self->upstream_waits = FALSE;
    self->last_frame_at = g_get_monotonic_time();
    if (self->video_flushing || self->has_failed)
        return self->video_flushing ? GST_FLOW_FLUSHING : GST_FLOW_ERROR;
    GstFlowReturn flow = self->flow;
    if (stamp)
        self->flow = GST_FLOW_OK;
    return flow;
}

void gst_nn_pairing_drop_held(GstNnPairing *self, gboolean keeps_sticky_events)
{
    gst_nn_matcher_forget_frames(&self->matcher);
    for (guint count = self->held.length; count; count--) {
        Held *held = g_queue_pop_head(&self->held);
        if (keeps_sticky_events && GST_IS_EVENT(held->object) &&
            GST_EVENT_IS_STICKY(held->object) && !is_event(held, GST_EVENT_SEGMENT) &&
            !is_event(held, GST_EVENT_EOS) && !is_event(held, GST_EVENT_STREAM_GROUP_DONE))
            g_queue_push_tail(&self->held, held);
        else
            free_held(held);
    }
    self->held_bytes = 0;
    self->flow = GST_FLOW_OK;
    self->video_ended = self->has_failed = FALSE;
}

static gboolean no_more_frames(GstNnPairing *self, const GstNnSettings *settings, gint64 now)
{
    const GstNnOutputSet *result = g_queue_peek_head(&self->matcher.results);
    gint64 timeout = result && result->stamp.memory_id ? LONG_SEARCH_TIMEOUT : SEARCH_TIMEOUT;
    return self->video_ended || is_full(self, settings) ||
           (!self->upstream_waits && now - self->last_frame_at > timeout);
}

static GstNnMatchStatus match_oldest(GstNnPairing *self, const GstNnSettings *settings,
                                     const Held *held, GstNnMatch *match)
{
    GstNnMatcher *matcher = &self->matcher;
    gint64 now = g_get_monotonic_time();
    gboolean has_branch = gst_pad_is_linked(self->tensors);
    if (is_event(held, GST_EVENT_STREAM_START))
        gst_nn_matcher_start_stream(matcher, gst_event_get_seqnum(GST_EVENT(held->object)));
    if (is_event(held, GST_EVENT_CAPS) && GST_NN_PAIRING_GET_CLASS(self)->amend_caps)
        return self->tensor_caps || matcher->results_ended || !has_branch ? GST_NN_MATCHED
                                                                          : GST_NN_NEEDS_RESULT;
    if (!GST_IS_BUFFER(held->object))
        return GST_NN_MATCHED;
    matcher->has_max_age = gst_nn_settings_is_set(settings, "max-age");
    matcher->max_age = get_limit(settings, "max-age");
    gboolean is_cut_off = self->tensors_flushing && now - self->tensors_flushed_at > FLUSH_TIMEOUT;
    if ((self->is_live && !self->waits) || self->has_failed || is_cut_off ||
        (!has_branch && !matcher->results.length)) {
        gst_nn_matcher_match_live(matcher, now, match);
        return GST_NN_MATCHED;
    }
    return gst_nn_matcher_match_offline(
        matcher, self->is_live || no_more_frames(self, settings, now), match);
}

static gboolean is_from_bounded_pool(GstBuffer *frame)
{
    guint most = 0;
    g_autoptr(GstStructure) config = frame->pool ? gst_buffer_pool_get_config(frame->pool) : NULL;
    return config && gst_buffer_pool_config_get_params(config, NULL, NULL, NULL, &most) && most;
}

/* Copies held frames out of a fixed-size pool, since a hardware decoder stalls until it gets its
 * buffers back. */
static void return_pooled_frames(GstNnPairing *self)
{
    for (GList *link = self->held.head; link && self->is_in_system_memory; link = link->next) {
        Held *held = link->data;
        if (!GST_IS_BUFFER(held->object) || !is_from_bounded_pool(GST_BUFFER(held->object)))
            continue;
        GstBuffer *copy = gst_buffer_copy_deep(GST_BUFFER(held->object));
        if (copy)
            gst_mini_object_take(&held->object, GST_MINI_OBJECT(copy));
    }
}

/* Releases the lock while it posts the error. */
static void fail(GstNnPairing *self, NnStatus status, const NnError *error)
{
    self->has_failed = TRUE;
    self->is_sending = TRUE;
    g_mutex_unlock(&self->lock);
    gst_nn_post_error(self, status, error);
    g_mutex_lock(&self->lock);
    self->is_sending = FALSE;
}

/* Called while the oldest frame waits for its result. A branch that skips or batches frames needs
 * more input before it gives one, but the tee is blocked by the full video queue. So this lets more
 * frames in. */
static void unblock_branch(GstNnPairing *self, const GstNnSettings *settings)
{
    if (g_get_monotonic_time() - self->last_result_at < IDLE_TIMEOUT || self->tensors_flushing)
        return;
    g_mutex_unlock(&self->lock);
    gboolean is_busy = gst_nn_upstream_is_busy(self->tensors);
    g_mutex_lock(&self->lock);

    gint64 now = g_get_monotonic_time();
    self->last_busy_at = is_busy ? now : 0;
    if (self->match_status != GST_NN_NEEDS_RESULT || self->video_flushing || self->video_ended ||
        now - self->last_result_at < IDLE_TIMEOUT)
        return;
    if (!self->upstream_waits) {
        if (!is_busy)
            return_pooled_frames(self);
    } else if (is_full(self, settings)) {
        self->last_growth_at = is_busy ? now : self->last_growth_at;
        if (now - MAX(self->last_growth_at, self->last_result_at) < TIMEOUT_AT_LIMIT)
            return;
        NnError error;
        nn_error_set(&error,
                     "%u frames wait for the model's branch, which has sent no result or GAP event "
                     "for them, and they fill max-held-bytes=%" G_GUINT64_FORMAT
                     ": raise it, or skip fewer frames, or skip them with GAP events as valve "
                     "drop-mode=transform-to-gap does",
                     self->matcher.frames.length, get_limit(settings, "max-held-bytes"));
        fail(self, NN_NO_MEMORY, &error);
    } else if (!is_busy) {
        self->depth = MAX(self->depth, self->held.length + self->held.length / 4);
        self->last_growth_at = now;
        GST_INFO_OBJECT(self, "the model's branch is idle, so up to %u frames may now wait",
                        self->depth);
    } else if (now - MAX(self->last_growth_at, self->last_result_at) > BUSY_TIMEOUT) {
        self->extra_depth = self->held.length - MIN(self->depth, self->held.length);
        self->last_growth_at = now;
    }
}

static NnStatus send_caps(GstNnPairing *self, GstEvent *event, GstCaps *tensor_caps, NnError *error)
{
    GstCaps *caps = NULL;
    gst_event_parse_caps(event, &caps);
    gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &self->frame_width,
                      "height", G_TYPE_INT, &self->frame_height, NULL);
    self->is_in_system_memory = gst_caps_features_contains(gst_caps_get_features(caps, 0),
                                                           GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY);
    if (!GST_NN_PAIRING_GET_CLASS(self)->amend_caps || !tensor_caps) {
        gst_pad_push_event(self->source, gst_event_ref(event));
        return NN_OK;
    }
    g_autoptr(GstCaps) amended = gst_caps_copy(caps);
    GstNnSpec spec;
    NN_TRY(gst_nn_spec_from_caps(&spec, tensor_caps, error));
    NN_TRY(GST_NN_PAIRING_GET_CLASS(self)->amend_caps(self, &spec, amended, error));
    gst_pad_push_event(self->source, gst_event_new_caps(amended));
    return NN_OK;
}

static NnStatus send_frame(GstNnPairing *self, GstNnSettings *settings, Held *held,
                           const GstNnMatch *match, GstFlowReturn *flow, NnError *error)
{
    if (match->result)
        GST_DEBUG_OBJECT(self,
                         "frame at %" GST_TIME_FORMAT " gets %s result, stamped %" GST_TIME_FORMAT,
                         GST_TIME_ARGS(held->stamp.time), match->is_own ? "its own" : "an earlier",
                         GST_TIME_ARGS(match->result->stamp.time));
    else
        GST_DEBUG_OBJECT(self, "frame at %" GST_TIME_FORMAT " gets no result",
                         GST_TIME_ARGS(held->stamp.time));
    NN_TRY(gst_nn_settings_load(settings, GST_ELEMENT(self), error));
    held->object = gst_mini_object_make_writable(held->object);
    if (held->stamp.number)
        gst_nn_origin_remove_frame_number(GST_BUFFER(held->object));
    NN_TRY(GST_NN_PAIRING_GET_CLASS(self)->attach(self, settings, GST_BUFFER(held->object), match,
                                                  error));
    g_mutex_lock(&self->lock);
    self->is_attaching = FALSE;
    g_cond_broadcast(&self->changed);
    g_mutex_unlock(&self->lock);
    *flow = gst_pad_push(self->source, GST_BUFFER(g_steal_pointer(&held->object)));
    return NN_OK;
}

/* Returns whether the latency to report has changed. */
static gboolean update_latency(GstNnPairing *self, const Held *frame, const GstNnMatch *match)
{
    const GstClockTime before = self->latency.reported;
    if (!gst_nn_pairing_waits_live(self))
        self->latency = (GstNnLatency){0};
    else if (match->is_own)
        gst_nn_latency_add_delay(&self->latency,
                                 MAX(match->result->arrival - frame->arrival, 0) * GST_USECOND);
    return self->latency.reported != before;
}

/* Releases the lock while it pushes. */
static void send_oldest(GstNnPairing *self, GstNnSettings *settings, const GstNnMatch *match)
{
    Held *held = g_queue_pop_head(&self->held);
    g_autoptr(GstCaps) tensor_caps = self->tensor_caps ? gst_caps_ref(self->tensor_caps) : NULL;
    gboolean is_frame = GST_IS_BUFFER(held->object), has_failed = self->has_failed;
    /* After EOS no flow return can reach upstream, so the error is posted here. */
    gboolean is_unreported =
        is_event(held, GST_EVENT_EOS) &&
        (self->flow == GST_FLOW_NOT_LINKED || self->flow == GST_FLOW_NOT_NEGOTIATED);
    GstFlowReturn flow = self->flow;
    self->held_bytes -= held->bytes;
    if (is_frame && gst_nn_pairing_waits_live(self) && !match->is_own && !match->is_unchanged) {
        free_held(held);
        return;
    }
    gboolean has_new_latency = is_frame && update_latency(self, held, match);
    self->is_sending = TRUE;
    self->is_attaching = is_frame;
    g_mutex_unlock(&self->lock);

    NnError error;
    NnStatus status = NN_OK;
    if (has_new_latency)
        gst_nn_latency_announce(&self->parent);
    if (is_unreported)
        GST_ELEMENT_FLOW_ERROR(self, flow);
    if (is_frame && !has_failed)
        status = send_frame(self, settings, held, match, &flow, &error);
    else if (is_event(held, GST_EVENT_CAPS))
        status = send_caps(self, GST_EVENT(held->object), tensor_caps, &error);
    else if (!is_frame)
        gst_pad_push_event(self->source, GST_EVENT(g_steal_pointer(&held->object)));
    free_held(held);

    g_mutex_lock(&self->lock);
    self->is_sending = self->is_attaching = FALSE;
    self->is_running |= is_frame && status == NN_OK;
    if (is_frame)
        self->flow = flow;
    if (status != NN_OK)
        fail(self, status, &error);
    self->last_frame_at = self->last_result_at = g_get_monotonic_time();
}

/* When the sender next checks its timeouts, unless something wakes it before. */
static gint64 next_poll_time(const GstNnPairing *self)
{
    const gint64 now = g_get_monotonic_time();
    if (self->match_status != GST_NN_NEEDS_RESULT)
        return now + POLL_INTERVAL;
    if (self->is_live)
        return now + BUSY_POLL_INTERVAL;
    return MAX(now + POLL_INTERVAL, self->last_busy_at > self->last_result_at
                                        ? self->last_busy_at + BUSY_POLL_INTERVAL
                                        : self->last_result_at + IDLE_TIMEOUT);
}

void gst_nn_pairing_send_next(gpointer element)
{
    GstNnPairing *self = element;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    if (self->video_flushing || !self->held.length) {
        if (self->is_active)
            g_cond_wait(&self->changed, &self->lock);
        return;
    }
    g_autoptr(GstNnSettings) settings = gst_nn_properties_get(self);
    GstNnMatch match = {0};
    self->match_status = match_oldest(self, settings, g_queue_peek_head(&self->held), &match);
    if (self->match_status == GST_NN_MATCHED) {
        send_oldest(self, settings, &match);
        g_clear_pointer(&match.result, gst_nn_output_set_unref);
        g_cond_broadcast(&self->changed);
        return;
    }
    g_cond_broadcast(&self->changed);
    if (!g_cond_wait_until(&self->changed, &self->lock, next_poll_time(self)) &&
        self->match_status == GST_NN_NEEDS_RESULT && !self->is_live)
        unblock_branch(self, settings);
}
