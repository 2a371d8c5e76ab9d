#include "gst/base/pairing.h"

#include "gst/base/types.h"
#include "gst/nn/geometry.h"

/* Times this close are the same: a change of time base may round them. */
#define TOLERANCE (100 * GST_USECOND)
/* Results that are ahead of the video wait here, up to this size. */
#define MOST_HELD_BYTES ((gsize)64 << 20)

#define GET_CLASS(self) ((GstNnPairingClass *)G_OBJECT_GET_CLASS(self))

static GstElementClass *parent_class;

static gsize cost_of(const GstNnResult *result)
{
    return sizeof *result + gst_buffer_get_size(result->buffer);
}

static void clear_result(gpointer result)
{
    gst_buffer_unref(((GstNnResult *)result)->buffer);
}

static void release_result(gpointer result)
{
    g_atomic_rc_box_release_full(result, clear_result);
}

static void drop_oldest(GstNnPairing *self)
{
    GstNnResult *result = g_queue_pop_head(&self->results);
    self->held_bytes -= cost_of(result);
    release_result(result);
    g_cond_broadcast(&self->changed);
}

static void forget_results(GstNnPairing *self)
{
    while (self->results.length)
        drop_oldest(self);
    self->known_until = 0;
}

static GstClockTime running_time(const GstSegment *segment, GstClockTime pts)
{
    return segment->format == GST_FORMAT_TIME
               ? gst_segment_to_running_time(segment, GST_FORMAT_TIME, pts)
               : GST_CLOCK_TIME_NONE;
}

static GstFlowReturn tensors_chain(GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
    GstNnPairing *self = (GstNnPairing *)parent;
    GstNnGeometry geometry = {0};
    NnError error;
    if (gst_nn_check_buffer(buffer, &self->spec, &error) != NN_OK) {
        gst_nn_post_error(self, NN_INVALID, &error);
        gst_buffer_unref(buffer);
        return GST_FLOW_ERROR;
    }
    gst_nn_geometry_from_buffer(&geometry, buffer, 0);
    GstNnResult *result = g_atomic_rc_box_new(GstNnResult);
    *result = (GstNnResult){buffer, self->spec,
                            running_time(&self->tensor_segment, GST_BUFFER_PTS(buffer)),
                            geometry.region_index + 1 >= geometry.region_count};

    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    self->held_bytes += cost_of(result);
    g_queue_push_tail(&self->results, result);
    if (GST_CLOCK_TIME_IS_VALID(result->time))
        self->known_until =
            MAX(self->known_until, result->is_last ? result->time + TOLERANCE + 1
                                                   : result->time - MIN(result->time, TOLERANCE));
    g_cond_broadcast(&self->changed);
    /* The video frees results as it passes them, but always keeps the latest. */
    while (self->held_bytes > MOST_HELD_BYTES && self->results.length > 2 && result->is_last &&
           !self->tensors_flushing) {
        const GstNnResult *oldest = g_queue_peek_head(&self->results),
                          *newest = g_queue_peek_tail(&self->results);
        if (self->video_ended)
            drop_oldest(self);
        else if (oldest->time != newest->time || !GST_CLOCK_TIME_IS_VALID(oldest->time))
            g_cond_wait(&self->changed, &self->lock);
        else
            break;
    }
    return self->tensors_flushing ? GST_FLOW_FLUSHING : GST_FLOW_OK;
}

static gboolean take_tensor_caps(GstNnPairing *self, GstEvent *event)
{
    GstCaps *caps = NULL;
    NnError error;
    gst_event_parse_caps(event, &caps);
    GstNnSpec spec;
    NnStatus status = gst_nn_spec_from_caps(&spec, caps, &error);
    if (status == NN_OK && GET_CLASS(self)->check)
        status = GET_CLASS(self)->check(self, &spec, &error);
    if (status == NN_OK) {
        g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
        self->spec = spec;
        g_cond_broadcast(&self->changed);
    }
    /* Caps that were refused come again with each buffer. */
    if (status != NN_OK && !self->has_failed)
        gst_nn_post_error(self, status, &error);
    self->has_failed = status != NN_OK;
    return status == NN_OK;
}

static gboolean tensors_event(GstPad *pad, GstObject *parent, GstEvent *taken)
{
    GstNnPairing *self = (GstNnPairing *)parent;
    g_autoptr(GstEvent) event = taken;
    GstClockTime start = 0, duration = 0;
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS)
        return take_tensor_caps(self, event);

    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_SEGMENT: gst_event_copy_segment(event, &self->tensor_segment); break;
    case GST_EVENT_STREAM_START: self->tensors_ended = self->has_failed = FALSE; break;
    case GST_EVENT_EOS: self->tensors_ended = TRUE; break;
    case GST_EVENT_GAP:
        gst_event_parse_gap(event, &start, &duration);
        start = running_time(&self->tensor_segment, start);
        duration = GST_CLOCK_TIME_IS_VALID(duration) && duration > 2 * TOLERANCE
                       ? duration - TOLERANCE
                       : TOLERANCE;
        if (GST_CLOCK_TIME_IS_VALID(start))
            self->known_until = MAX(self->known_until, start + duration);
        break;
    case GST_EVENT_FLUSH_START:
        self->tensors_flushing = TRUE;
        self->tensor_flushes++;
        break;
    case GST_EVENT_FLUSH_STOP:
        self->tensors_flushing = self->tensors_ended = FALSE;
        forget_results(self);
        break;
    default: break;
    }
    g_cond_broadcast(&self->changed);
    return TRUE;
}

/* With no timestamps, frames and results pair up in order. */
static gboolean goes_by_order(GstNnPairing *self, GstClockTime time)
{
    const GstNnResult *oldest = g_queue_peek_head(&self->results);
    return !GST_CLOCK_TIME_IS_VALID(time) || (oldest && !GST_CLOCK_TIME_IS_VALID(oldest->time));
}

static gboolean is_settled(GstNnPairing *self, GstClockTime time)
{
    if (!goes_by_order(self, time))
        return time < self->known_until;
    for (const GList *link = self->results.head; link; link = link->next)
        if (((const GstNnResult *)link->data)->is_last)
            return TRUE;
    return FALSE;
}

/* Leaves the latest results that aren't after `time` at the head of the queue. */
static void drop_superseded(GstNnPairing *self, GstClockTime time)
{
    for (const GList *link = self->results.head; link; link = link->next) {
        const GstNnResult *result = link->data;
        if (result->time > time + TOLERANCE)
            break;
        while (((const GstNnResult *)g_queue_peek_head(&self->results))->time != result->time)
            drop_oldest(self);
    }
}

static void select_results(GstNnPairing *self, GstClockTime time, GPtrArray *selected)
{
    if (goes_by_order(self, time)) {
        for (gboolean is_last = FALSE; self->results.length && !is_last; drop_oldest(self)) {
            GstNnResult *result = g_queue_peek_head(&self->results);
            g_ptr_array_add(selected, g_atomic_rc_box_acquire(result));
            is_last = result->is_last;
        }
        return;
    }
    drop_superseded(self, time);
    for (const GList *link = self->results.head; link; link = link->next) {
        GstNnResult *result = link->data;
        if (result->time > time + TOLERANCE ||
            (time > result->time + TOLERANCE && time - result->time > self->max_age))
            break;
        g_ptr_array_add(selected, g_atomic_rc_box_acquire(result));
    }
}

static gboolean wait_for_results(GstNnPairing *self, GstClockTime time, GPtrArray *selected)
{
    gboolean waits = !self->is_live && gst_pad_is_linked(self->tensors);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    guint flushes = self->tensor_flushes;
    while (waits && !self->video_flushing && !self->tensors_ended && !self->tensors_flushing &&
           flushes == self->tensor_flushes && !is_settled(self, time)) {
        if (!goes_by_order(self, time))
            drop_superseded(self, time);
        g_cond_wait(&self->changed, &self->lock);
    }
    select_results(self, time, selected);
    return !self->video_flushing;
}

static GstFlowReturn video_chain(GstPad *pad, GstObject *parent, GstBuffer *taken)
{
    GstNnPairing *self = (GstNnPairing *)parent;
    g_autoptr(GstBuffer) frame = taken;
    if (!self->knows_liveness) {
        g_autoptr(GstQuery) query = gst_query_new_latency();
        self->is_live = FALSE;
        if (gst_pad_peer_query(pad, query))
            gst_query_parse_latency(query, &self->is_live, NULL, NULL);
        self->knows_liveness = TRUE;
    }
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func(release_result);
    if (!wait_for_results(self, running_time(&self->video_segment, GST_BUFFER_PTS(frame)), results))
        return GST_FLOW_FLUSHING;

    NnError error;
    frame = gst_buffer_make_writable(frame);
    NnStatus status =
        GET_CLASS(self)->attach(self, frame, (GstNnResult **)results->pdata, results->len, &error);
    if (status == NN_OK)
        return gst_pad_push(self->source, g_steal_pointer(&frame));
    gst_nn_post_error(self, status, &error);
    return GST_FLOW_ERROR;
}

static GstNnSpec wait_for_spec(GstNnPairing *self)
{
    gboolean waits = gst_pad_is_linked(self->tensors);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    while (waits && !self->spec.count && !self->video_flushing && !self->tensors_ended)
        g_cond_wait(&self->changed, &self->lock);
    return self->spec;
}

static gboolean take_video_caps(GstNnPairing *self, GstEvent *taken)
{
    g_autoptr(GstEvent) event = taken;
    GstCaps *caps = NULL;
    gst_event_parse_caps(event, &caps);
    gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &self->frame_width,
                      "height", G_TYPE_INT, &self->frame_height, NULL);
    if (!GET_CLASS(self)->amend_caps)
        return gst_pad_push_event(self->source, g_steal_pointer(&event));

    g_autoptr(GstCaps) amended = gst_caps_copy(caps);
    GstNnSpec spec = wait_for_spec(self);
    NnError error;
    NnStatus status =
        spec.count ? GET_CLASS(self)->amend_caps(self, &spec, amended, &error) : NN_OK;
    if (status != NN_OK)
        gst_nn_post_error(self, status, &error);
    return status == NN_OK && gst_pad_push_event(self->source, gst_event_new_caps(amended));
}

static gboolean video_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GstNnPairing *self = (GstNnPairing *)parent;
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS)
        return take_video_caps(self, event) || gst_nn_is_stopping(self->source);
    g_mutex_lock(&self->lock);
    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_SEGMENT: gst_event_copy_segment(event, &self->video_segment); break;
    case GST_EVENT_STREAM_START: self->video_ended = self->knows_liveness = FALSE; break;
    case GST_EVENT_EOS: self->video_ended = TRUE; break;
    case GST_EVENT_FLUSH_START: self->video_flushing = TRUE; break;
    case GST_EVENT_FLUSH_STOP: self->video_flushing = self->video_ended = FALSE; break;
    default: break;
    }
    g_cond_broadcast(&self->changed);
    g_mutex_unlock(&self->lock);
    return gst_pad_push_event(self->source, event) || gst_nn_is_stopping(self->source);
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

static void set_flushing(GstNnPairing *self, gboolean flushing)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    self->video_flushing = self->tensors_flushing = flushing;
    self->video_ended = self->tensors_ended = FALSE;
    forget_results(self);
    g_cond_broadcast(&self->changed);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    GstNnPairing *self = (GstNnPairing *)element;
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED ||
        transition == GST_STATE_CHANGE_PAUSED_TO_READY)
        set_flushing(self, transition == GST_STATE_CHANGE_PAUSED_TO_READY);
    GstStateChangeReturn result = parent_class->change_state(element, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
        /* Now that the pads have stopped, drop what came meanwhile. */
        set_flushing(self, TRUE);
        self->spec.count = 0;
    }
    return result;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *property)
{
    GstNnPairing *self = (GstNnPairing *)object;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    self->max_age = g_value_get_uint64(value);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *property)
{
    GstNnPairing *self = (GstNnPairing *)object;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    g_value_set_uint64(value, self->max_age);
}

static void finalize(GObject *object)
{
    GstNnPairing *self = (GstNnPairing *)object;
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
    GObjectClass *object = G_OBJECT_CLASS(klass);
    parent_class = g_type_class_peek_parent(klass);
    object->set_property = set_property;
    object->get_property = get_property;
    object->finalize = finalize;
    klass->parent.change_state = change_state;
    for (size_t i = 0; i < G_N_ELEMENTS(templates); i++)
        gst_element_class_add_static_pad_template(&klass->parent, &templates[i]);
    g_object_class_install_property(
        object, 1,
        g_param_spec_uint64(
            "max-age", "max-age",
            "How old a result may be, in nanoseconds, for a frame with none of its own", 0,
            G_MAXUINT64, GST_SECOND,
            G_PARAM_READWRITE | GST_PARAM_MUTABLE_PLAYING | G_PARAM_STATIC_STRINGS));
}

static GstPad *add_pad(GstNnPairing *self, GstElementClass *klass, const char *name,
                       GstPadChainFunction chain, GstPadEventFunction event)
{
    GstPad *pad = gst_pad_new_from_template(gst_element_class_get_pad_template(klass, name), name);
    if (chain) {
        gst_pad_set_chain_function(pad, chain);
        gst_pad_set_event_function(pad, event);
    }
    gst_pad_set_iterate_internal_links_function(pad, iterate_links);
    GST_PAD_SET_ACCEPT_INTERSECT(pad);
    gst_element_add_pad(&self->parent, pad);
    return pad;
}

static void gst_nn_pairing_init(GstNnPairing *self, GstElementClass *klass)
{
    g_mutex_init(&self->lock);
    g_cond_init(&self->changed);
    self->max_age = GST_SECOND;
    self->video = add_pad(self, klass, "video", video_chain, video_event);
    self->tensors = add_pad(self, klass, "tensors", tensors_chain, tensors_event);
    self->source = add_pad(self, klass, "src", NULL, NULL);
    GST_PAD_SET_PROXY_CAPS(self->video);
    GST_PAD_SET_PROXY_CAPS(self->source);
    GST_PAD_SET_PROXY_ALLOCATION(self->video);
}

GST_NN_DEFINE_SHARED_TYPE(GstNnPairing, gst_nn_pairing, GST_TYPE_ELEMENT, G_TYPE_FLAG_ABSTRACT)
