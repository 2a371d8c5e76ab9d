// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/base/log.h"
#include "gst/base/negotiation.h"
#include "gst/base/pairing/sender.h"
#include "gst/base/queries.h"
#include "gst/base/types.h"

#define GST_CAT_DEFAULT gst_nn_pairing_debug

/* Results that are ahead of the video wait here, up to this size. */
#define MAX_RESULT_BYTES ((gsize)64 << 20)

static GstElementClass *parent_class;

static GstClockTime running_time(const GstSegment *segment, GstBuffer *buffer)
{
    return segment->format == GST_FORMAT_TIME
               ? gst_segment_to_running_time(segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer))
               : GST_CLOCK_TIME_NONE;
}

/* Whether the results' frames seem to have been dropped after the tee. Blocking would then deadlock
 * the tee. */
static gboolean video_is_starved(GstNnPairing *self, gint64 now)
{
    const GstNnOutputSet *oldest = g_queue_peek_head(&self->matcher.results);
    return oldest->stamp.memory_id && !self->held.length && !self->is_sending &&
           now - MAX(self->last_frame_at, self->last_result_at) > 3 * G_TIME_SPAN_SECOND;
}

/* Blocks while the queued results are over their memory limit. Sending a frame frees its result. */
static void wait_for_room(GstNnPairing *self)
{
    GstNnMatcher *matcher = &self->matcher;
    while (matcher->result_bytes > MAX_RESULT_BYTES && matcher->results.length > 2 &&
           !self->tensors_flushing) {
        gint64 now = g_get_monotonic_time();
        gboolean are_unwanted =
            self->is_live || self->has_failed || (self->video_ended && !self->held.length);
        gboolean is_starved = !are_unwanted && video_is_starved(self, now);
        const GstNnOutputSet *oldest = g_queue_peek_head(&matcher->results);
        if (is_starved)
            gst_nn_span_add(&self->dropped_results, oldest->stamp.time, 1);
        if (are_unwanted || is_starved)
            gst_nn_matcher_drop_oldest_result(matcher);
        else
            g_cond_wait_until(&self->changed, &self->lock, now + G_TIME_SPAN_SECOND);
    }
}

static GstFlowReturn add_result(GstNnPairing *self, GstBuffer *buffer)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    if (self->tensors_flushing)
        return GST_FLOW_FLUSHING;
    gint64 now = g_get_monotonic_time();
    GstNnGapKind gap = gst_nn_gap_get_kind(buffer);
    GST_DEBUG_OBJECT(self, "%s for %" GST_TIME_FORMAT,
                     !gap                              ? "a result"
                     : gap == GST_NN_GAP_NOTHING_FOUND ? "nothing found"
                                                       : "a gap",
                     GST_TIME_ARGS(running_time(&self->tensor_segment, buffer)));
    GstNnOutputPart part = {
        .buffer = buffer, .caps = self->tensor_caps, .description = self->description};
    gst_nn_matcher_add_result(&self->matcher, &part, running_time(&self->tensor_segment, buffer),
                              now);
    if (self->held.length)
        self->last_result_at = now;
    self->extra_depth = 0;
    g_cond_broadcast(&self->changed);
    wait_for_room(self);
    return self->tensors_flushing ? GST_FLOW_FLUSHING : GST_FLOW_OK;
}

static gboolean can_attach(const GstNnPairing *self)
{
    return !self->tensors_flushing && !self->video_flushing && !self->has_failed &&
           !(self->video_ended && !self->held.length);
}

void gst_nn_pairing_wait_until_attached(GstNnPairing *self)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    while (!self->is_live &&
           (self->is_attaching ||
            (gst_nn_matcher_has_numbered_result(&self->matcher) && can_attach(self))))
        g_cond_wait(&self->changed, &self->lock);
}

void gst_nn_pairing_expect_interval(GstNnPairing *self, GstClockTime interval)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    self->matcher.expected_interval = interval;
}

void gst_nn_pairing_set_wait(GstNnPairing *self, gboolean waits)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    self->waits = waits;
    g_cond_broadcast(&self->changed);
}

gboolean gst_nn_pairing_claim_frame(GstNnPairing *self, guint64 number)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    if (gst_nn_pairing_waits_live(self) && number < self->newest_number)
        return FALSE;
    self->claimed_number = number;
    return TRUE;
}

GstClockTime gst_nn_pairing_get_latency(GstNnPairing *self)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    return self->latency.reported;
}

static NnStatus accept_result(GstNnPairing *self, GstBuffer **buffer, NnError *error)
{
    const GstNnPairingClass *klass = GST_NN_PAIRING_GET_CLASS(self);
    GstNnSpec spec;
    if (gst_nn_gap_get_kind(*buffer))
        return NN_OK;
    if (!self->tensor_caps)
        return nn_invalid(error,
                          "a buffer came with no caps: put a caps filter before this element");
    NN_TRY(gst_nn_spec_from_caps(&spec, self->tensor_caps, error));
    NN_TRY(gst_nn_check_buffer(*buffer, &spec, error));
    return klass->condense ? klass->condense(self, &spec, buffer, error) : NN_OK;
}

static GstFlowReturn tensors_chain(GstPad *pad, GstObject *parent, GstBuffer *taken)
{
    GstNnPairing *self = (GstNnPairing *)parent;
    g_autoptr(GstBuffer) buffer = taken;
    NnError error;
    NnStatus status = accept_result(self, &buffer, &error);
    if (status == NN_OK)
        return add_result(self, buffer);
    gst_nn_post_error(self, status, &error);
    return GST_FLOW_ERROR;
}

static NnStatus try_tensor_caps(GstElement *element, GstPad *pad, GstCaps *caps, NnError *error)
{
    const GstNnPairingClass *klass = GST_NN_PAIRING_GET_CLASS(element);
    GstNnSpec spec;
    NN_TRY(gst_nn_spec_from_caps(&spec, caps, error));
    return klass->check ? klass->check((GstNnPairing *)element, &spec, error) : NN_OK;
}

static gboolean take_tensor_caps(GstNnPairing *self, GstEvent *event)
{
    GstCaps *caps = NULL;
    NnError error;
    gst_event_parse_caps(event, &caps);
    NnStatus status = try_tensor_caps(GST_ELEMENT(self), self->tensors, caps, &error);
    if (status == NN_OK) {
        g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
        gst_caps_replace(&self->tensor_caps, caps);
        g_cond_broadcast(&self->changed);
    }
    /* Refused caps are resent with each buffer, so the error is posted only once. */
    if (status != NN_OK && !self->refused_caps)
        gst_nn_post_error(self, status, &error);
    self->refused_caps = status != NN_OK;
    return status == NN_OK;
}

static gboolean tensors_event(GstPad *pad, GstObject *parent, GstEvent *taken)
{
    GstNnPairing *self = (GstNnPairing *)parent;
    g_autoptr(GstEvent) event = taken;
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS)
        return take_tensor_caps(self, event);
    if (GST_EVENT_TYPE(event) == GST_EVENT_GAP) {
        g_autoptr(GstBuffer) gap = gst_nn_gap_from_event(event);
        add_result(self, gap);
        return TRUE;
    }

    const char *description_name = GST_NN_PAIRING_GET_CLASS(self)->description_name;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    if (description_name && GST_EVENT_IS_STICKY(event) &&
        gst_event_has_name(event, description_name))
        gst_event_replace(&self->description, event);
    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_SEGMENT: gst_event_copy_segment(event, &self->tensor_segment); break;
    case GST_EVENT_STREAM_START:
        self->matcher.results_seqnum = gst_event_get_seqnum(event);
        self->matcher.results_ended = self->refused_caps = FALSE;
        break;
    case GST_EVENT_EOS:
        /* After a flush has overtaken it, it would let the frames go without their results. */
        self->matcher.results_ended = !self->tensors_flushing;
        break;
    case GST_EVENT_FLUSH_START:
    case GST_EVENT_FLUSH_STOP:
        self->tensors_flushing = GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_START || !self->is_active;
        self->tensors_flushed_at = g_get_monotonic_time();
        gst_nn_matcher_forget_results(&self->matcher);
        break;
    default: break;
    }
    g_cond_broadcast(&self->changed);
    return TRUE;
}

static gboolean tensors_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    const GstNnPairingClass *klass = GST_NN_PAIRING_GET_CLASS(parent);
    if (klass->answer_query && klass->answer_query((GstNnPairing *)parent, query))
        return TRUE;
    return gst_nn_is_trial(query) ? gst_nn_answer_trial(pad, query, try_tensor_caps)
                                  : gst_pad_query_default(pad, parent, query);
}

static void query_liveness(GstNnPairing *self)
{
    g_autoptr(GstQuery) query = gst_query_new_latency();
    gboolean is_live = FALSE;
    if (gst_pad_peer_query(self->video, query))
        gst_query_parse_latency(query, &is_live, NULL, NULL);
    GST_INFO_OBJECT(self, "the video is %s",
                    is_live ? "live" : "offline, so frames wait for their results");
    self->knows_liveness = TRUE;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    self->is_live = is_live;
    g_cond_broadcast(&self->changed);
}

/* Results are dropped when their frames seem to be gone. That is harmless unless a frame turns up.
 */
static NnStatus check_result_was_kept(GstNnPairing *self, GstClockTime time, NnError *error)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    if (self->is_live || !gst_nn_span_contains(self->dropped_results, time)) {
        if (GST_CLOCK_TIME_IS_VALID(time) && time >= self->dropped_results.end)
            self->dropped_results = (GstNnTimeSpan){0};
        return NN_OK;
    }
    return nn_fail(error, NN_NO_MEMORY,
                   "a frame reached the video pad after its result had been dropped, since 64 MiB "
                   "of results had waited for the video for seconds: move what delays the video to "
                   "before the tee, or after this element");
}

static GstFlowReturn video_chain(GstPad *pad, GstObject *parent, GstBuffer *frame)
{
    GstNnPairing *self = (GstNnPairing *)parent;
    if (!self->knows_liveness)
        query_liveness(self);
    GstNnStamp stamp = {
        .time = running_time(&self->video_segment, frame),
        .duration = GST_BUFFER_DURATION_IS_VALID(frame) && GST_BUFFER_DURATION(frame)
                        ? GST_BUFFER_DURATION(frame)
                        : self->frame_period,
        .memory_id = gst_nn_frame_get_memory_id(frame),
        .number = gst_nn_origin_get_frame_number(frame),
    };
    NnError error;
    NnStatus status = check_result_was_kept(self, stamp.time, &error);
    if (status == NN_OK)
        return gst_nn_pairing_submit(self, frame, &stamp);
    gst_nn_post_error(self, status, &error);
    gst_buffer_unref(frame);
    return GST_FLOW_ERROR;
}

static void flush_video(GstNnPairing *self, gboolean starts)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    self->video_flushing = TRUE;
    g_cond_broadcast(&self->changed);
    while (!starts && self->is_sending)
        g_cond_wait(&self->changed, &self->lock);
    /* The flush may not get through the model's branch, as when that is batched with others. */
    while (starts && self->matcher.results.length)
        gst_nn_matcher_drop_oldest_result(&self->matcher);
    if (!starts)
        gst_nn_pairing_drop_held(self, TRUE);
    self->dropped_results = (GstNnTimeSpan){0};
}

static gboolean video_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GstNnPairing *self = (GstNnPairing *)parent;
    GstEventType type = GST_EVENT_TYPE(event);
    GstCaps *caps = NULL;
    switch (type) {
    case GST_EVENT_SEGMENT: gst_event_copy_segment(event, &self->video_segment); break;
    case GST_EVENT_STREAM_START: self->knows_liveness = FALSE; break;
    case GST_EVENT_CAPS:
        gst_event_parse_caps(event, &caps);
        self->frame_period = gst_nn_frame_period(caps);
        break;
    case GST_EVENT_FLUSH_START:
    case GST_EVENT_FLUSH_STOP: flush_video(self, type == GST_EVENT_FLUSH_START); break;
    default: break;
    }
    if (GST_EVENT_IS_SERIALIZED(event) && type != GST_EVENT_FLUSH_STOP) {
        /* If downstream refuses the caps, pushing the next frame reports it. */
        gst_nn_pairing_submit(self, event, NULL);
        return TRUE;
    }
    gboolean is_sent = gst_pad_push_event(self->source, event);
    if (type == GST_EVENT_FLUSH_STOP) {
        g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
        self->video_flushing = !self->is_active;
        g_cond_broadcast(&self->changed);
    }
    return is_sent || gst_nn_is_stopping(self->source);
}

/* A serialized query can't wait for held frames, since they may wait for the frames behind it. */
static gboolean video_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    GstNnPairing *self = (GstNnPairing *)parent;
    g_mutex_lock(&self->lock);
    gboolean is_behind = self->held.length || self->is_sending;
    g_mutex_unlock(&self->lock);
    return !(GST_QUERY_IS_SERIALIZED(query) && is_behind) &&
           gst_pad_query_default(pad, parent, query);
}

/* Events and queries pass between the video pad and the source pad alone. */
static GstIterator *iterate_links(GstPad *pad, GstObject *parent)
{
    GstNnPairing *self = (GstNnPairing *)parent;
    g_auto(GValue) other = G_VALUE_INIT;
    g_value_set_object(g_value_init(&other, GST_TYPE_PAD),
                       pad == self->video ? self->source : self->video);
    return gst_iterator_new_single(GST_TYPE_PAD, pad == self->tensors ? NULL : &other);
}

static gboolean activate_source(GstPad *pad, GstObject *parent, GstPadMode mode, gboolean active)
{
    GstNnPairing *self = (GstNnPairing *)parent;
    if (mode != GST_PAD_MODE_PUSH)
        return FALSE;
    g_mutex_lock(&self->lock);
    self->is_active = active;
    self->last_frame_at = g_get_monotonic_time();
    self->video_flushing = self->tensors_flushing = !active;
    g_cond_broadcast(&self->changed);
    g_mutex_unlock(&self->lock);
    return active ? gst_pad_start_task(pad, gst_nn_pairing_send_next, self, NULL)
                  : gst_pad_stop_task(pad);
}

static void reset(GstNnPairing *self)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    gst_nn_pairing_drop_held(self, FALSE);
    gst_nn_matcher_forget_results(&self->matcher);
    gst_clear_caps(&self->tensor_caps);
    gst_clear_event(&self->description);
    self->matcher = (GstNnMatcher){.streams.count = self->matcher.streams.count};
    self->depth = self->extra_depth = 0;
    self->latency = (GstNnLatency){0};
    self->dropped_results = (GstNnTimeSpan){0};
    self->is_running = self->is_live = self->knows_liveness = self->refused_caps = FALSE;
    self->frame_period = GST_NN_USUAL_PERIOD;
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    GstStateChangeReturn result = parent_class->change_state(element, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
        reset((GstNnPairing *)element);
        gst_nn_properties_forget_files(element);
    }
    return result;
}

static NnStatus try_out(GstElement *element, GstNnSettings *settings, NnError *error)
{
    GstNnPairing *self = (GstNnPairing *)element;
    g_mutex_lock(&self->lock);
    gboolean is_running = self->is_running;
    g_mutex_unlock(&self->lock);
    return is_running ? gst_nn_settings_load(settings, element, error) : NN_OK;
}

static void finalize(GObject *object)
{
    GstNnPairing *self = (GstNnPairing *)object;
    reset(self);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->changed);
    G_OBJECT_CLASS(parent_class)->finalize(object);
}

static void gst_nn_pairing_class_init(GstNnPairingClass *klass)
{
    static GstStaticPadTemplate templates[] = {
        GST_STATIC_PAD_TEMPLATE("video", GST_PAD_SINK, GST_PAD_ALWAYS,
                                GST_STATIC_CAPS("video/x-raw(ANY)")),
        GST_STATIC_PAD_TEMPLATE("tensors", GST_PAD_SINK, GST_PAD_ALWAYS,
                                GST_STATIC_CAPS(GST_NN_TENSOR_CAPS)),
        GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS,
                                GST_STATIC_CAPS("video/x-raw(ANY)")),
    };
    parent_class = g_type_class_peek_parent(klass);
    G_OBJECT_CLASS(klass)->finalize = finalize;
    klass->parent.change_state = change_state;
    klass->schema.try_out = try_out;
    for (size_t i = 0; i < G_N_ELEMENTS(templates); i++)
        gst_element_class_add_static_pad_template(&klass->parent, &templates[i]);
    gst_nn_add_property(
        klass, &klass->schema,
        gst_nn_follows_stream(gst_nn_uint64_property(
            "max-age",
            "How long a result is reused for later frames, in nanoseconds; on live video it counts "
            "from the result's arrival; if unset, it adapts to the interval between results",
            GST_SECOND)));
    gst_nn_add_property(
        klass, &klass->schema,
        gst_nn_uint64_property("max-held-bytes",
                               "How much video may wait here, offline, for a model's branch that "
                               "skips or batches frames",
                               (guint64)512 << 20));
}

static GstPad *add_pad(GstNnPairing *self, GstElementClass *klass, const char *name)
{
    GstPad *pad = gst_pad_new_from_template(gst_element_class_get_pad_template(klass, name), name);
    gst_pad_set_iterate_internal_links_function(pad, iterate_links);
    GST_PAD_SET_ACCEPT_INTERSECT(pad);
    gst_element_add_pad(&self->parent, pad);
    return pad;
}

static void gst_nn_pairing_init(GstNnPairing *self, GstNnPairingClass *klass)
{
    g_mutex_init(&self->lock);
    g_cond_init(&self->changed);
    gst_nn_properties_init(self, &klass->schema);
    reset(self);

    self->video = add_pad(self, &klass->parent, "video");
    gst_pad_set_chain_function(self->video, video_chain);
    gst_pad_set_event_function(self->video, video_event);
    gst_pad_set_query_function(self->video, video_query);
    GST_PAD_SET_PROXY_CAPS(self->video);
    GST_PAD_SET_PROXY_ALLOCATION(self->video);

    self->tensors = add_pad(self, &klass->parent, "tensors");
    gst_pad_set_chain_function(self->tensors, tensors_chain);
    gst_pad_set_event_function(self->tensors, tensors_event);
    gst_pad_set_query_function(self->tensors, tensors_query);

    self->source = add_pad(self, &klass->parent, "src");
    gst_pad_set_activatemode_function(self->source, activate_source);
    GST_PAD_SET_PROXY_CAPS(self->source);
}

GST_NN_DEFINE_BASE_TYPE(GstNnPairing, gst_nn_pairing, GST_TYPE_ELEMENT)
