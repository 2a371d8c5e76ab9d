#include "gst/base/properties.h"

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *property)
{
    GstNnTransform *self = (GstNnTransform *)object;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    if (!self->draft) {
        const GstNnTransformClass *klass = GST_NN_TRANSFORM_GET_CLASS(self);
        self->draft = gst_nn_settings_new(klass->properties, klass->n_properties);
    }
    g_value_copy(value, &self->draft->values[id - 1]);
    self->draft->is_set[id - 1] = TRUE;
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *property)
{
    GstNnTransform *self = (GstNnTransform *)object;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    gboolean in_draft = self->draft && self->draft->is_set[id - 1];
    g_value_copy(&(in_draft ? self->draft : self->settings)->values[id - 1], value);
}

void gst_nn_transform_add_property(GstNnTransformClass *klass, GParamSpec *property)
{
    g_assert(klass->n_properties < GST_NN_MAX_PROPERTIES);
    G_OBJECT_CLASS(klass)->set_property = set_property;
    G_OBJECT_CLASS(klass)->get_property = get_property;
    klass->properties[klass->n_properties++] = property;
    g_object_class_install_property(G_OBJECT_CLASS(klass), klass->n_properties, property);
}

GstNnSettings *gst_nn_transform_get_settings(GstNnTransform *self)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    return gst_nn_settings_ref(self->settings);
}

NnStatus gst_nn_transform_load(GstNnTransform *self, GstNnSettings *settings, NnError *error)
{
    const GstNnTransformClass *klass = GST_NN_TRANSFORM_GET_CLASS(self);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&settings->lock);
    if (!settings->loaded && klass->load) {
        settings->loaded = gst_nn_settings_own(settings, g_malloc0(klass->loaded_size), g_free);
        settings->status = klass->load(self, settings, &settings->error);
    }
    if (settings->status != NN_OK && error)
        *error = settings->error;
    return settings->status;
}

/* Our elements take any caps in a query, so as to explain themselves later. This asks whether they
 * would really work. `known_as` is the field that tells the answerer that it is the one meant. */
static NnStatus try_downstream(GstNnTransform *self, GstCaps *caps, const char *known_as,
                               GstCaps *known, NnError *error)
{
    g_autoptr(GstQuery) query = gst_query_new_custom(
        GST_QUERY_CUSTOM, gst_structure_new(GST_NN_TRIAL_QUERY, "caps", GST_TYPE_CAPS, caps,
                                            known_as, GST_TYPE_CAPS, known, NULL));
    gst_pad_peer_query(self->parent.srcpad, query);
    const char *reason = gst_structure_get_string(gst_query_get_structure(query), "reason");
    return reason ? nn_invalid(error, "%s", reason) : NN_OK;
}

NnStatus gst_nn_transform_choose(GstNnTransform *self, GstNnSettings *settings, GstCaps *input,
                                 GstCaps **output, NnError *error)
{
    NN_TRY(gst_nn_transform_load(self, settings, error));
    g_autoptr(GstCaps) peer = gst_pad_peer_query_caps(GST_BASE_TRANSFORM_SRC_PAD(self), NULL);
    const GstNnTransformClass *klass = GST_NN_TRANSFORM_GET_CLASS(self);
    NN_TRY(klass->choose(self, settings->loaded, input, peer, output, error));
    if (gst_caps_get_size(peer) < 2)
        return NN_OK;

    /* If downstream's first wish can't be met, and it takes no other, both reasons help. */
    g_autoptr(GstCaps) first = gst_caps_copy_nth(peer, 0), unused = NULL;
    NnError ours, theirs;
    if (klass->choose(self, settings->loaded, input, first, &unused, &ours) == NN_OK ||
        try_downstream(self, *output, "offered", peer, &theirs) == NN_OK)
        return NN_OK;
    gst_clear_caps(output);
    return nn_invalid(error, "%s (%s)", ours.message, theirs.message);
}

NnStatus gst_nn_transform_plan(GstNnTransform *self, GstNnSettings *settings, GstCaps *input,
                               GstCaps *output, gpointer *job, NnError *error)
{
    const GstNnTransformClass *klass = GST_NN_TRANSFORM_GET_CLASS(self);
    NN_TRY(gst_nn_transform_load(self, settings, error));
    *job = g_malloc0(klass->job_size);
    NnStatus status = klass->plan(self, settings->loaded, input, output, *job, error);
    if (status != NN_OK)
        gst_nn_transform_free_job(self, job);
    return status;
}

void gst_nn_transform_free_job(GstNnTransform *self, gpointer *job)
{
    if (*job && GST_NN_TRANSFORM_GET_CLASS(self)->clear_job)
        GST_NN_TRANSFORM_GET_CLASS(self)->clear_job(*job);
    g_clear_pointer(job, g_free);
}

static NnStatus try_out(GstNnTransform *self, GstNnSettings *settings, GstCaps *input,
                        NnError *error)
{
    g_autoptr(GstCaps) output = NULL;
    gpointer job = NULL;
    NN_TRY(gst_nn_transform_choose(self, settings, input, &output, error));
    NN_TRY(gst_nn_transform_plan(self, settings, input, output, &job, error));
    gst_nn_transform_free_job(self, &job);
    g_autoptr(GstCaps) current = gst_pad_get_current_caps(self->parent.srcpad);
    return !current || gst_caps_is_equal(current, output)
               ? NN_OK
               : try_downstream(self, output, "current", current, error);
}

gboolean gst_nn_transform_answer_trial(GstNnTransform *self, GstQuery *query)
{
    g_autoptr(GstNnSettings) settings = gst_nn_transform_get_settings(self);
    g_autoptr(GstCaps) caps = NULL, known = NULL;
    NnError error;
    GstStructure *trial = gst_query_writable_structure(query);
    gboolean by_offer = gst_structure_has_field(trial, "offered");
    g_autoptr(GstCaps) own = by_offer ? gst_pad_query_caps(self->parent.sinkpad, NULL)
                                      : gst_pad_get_current_caps(self->parent.sinkpad);
    gst_structure_get(trial, "caps", GST_TYPE_CAPS, &caps, by_offer ? "offered" : "current",
                      GST_TYPE_CAPS, &known, NULL);
    /* If an element in between changes the caps, there is no telling what would arrive. */
    if (!own || !known || !gst_caps_is_strictly_equal(own, known) ||
        try_out(self, settings, caps, &error) == NN_OK)
        return FALSE;
    g_autofree char *reason =
        g_strdup_printf("downstream, in %s, %s", GST_OBJECT_NAME(self), error.message);
    g_autofree char *valid = g_utf8_make_valid(reason, -1);
    gst_structure_set(trial, "reason", G_TYPE_STRING, valid, NULL);
    return TRUE;
}

static char *describe_change(GstNnTransform *self, const GstNnSettings *before,
                             const GstNnSettings *after)
{
    const GstNnTransformClass *klass = GST_NN_TRANSFORM_GET_CLASS(self);
    GString *text = g_string_new(NULL);
    for (guint id = 0; id < klass->n_properties; id++) {
        const GValue *value = &after->values[id];
        if (before->is_set[id] == after->is_set[id] &&
            g_param_values_cmp(klass->properties[id], &before->values[id], value) == 0)
            continue;
        g_autofree char *shown =
            G_VALUE_HOLDS_STRING(value) ? g_value_dup_string(value) : gst_value_serialize(value);
        g_string_append_printf(text, " %s=%.200s", klass->properties[id]->name,
                               shown ? shown : "NULL");
    }
    return g_string_free(text, FALSE);
}

void gst_nn_transform_commit(GstNnTransform *self)
{
    g_rec_mutex_lock(&self->commit_lock);
    g_mutex_lock(&self->lock);
    g_autoptr(GstNnSettings) draft =
        self->draft ? gst_nn_settings_copy(self->settings, self->draft) : NULL;
    g_autoptr(GstNnSettings) before = gst_nn_settings_ref(self->settings);
    g_autoptr(GstCaps) input = self->input ? gst_caps_ref(self->input) : NULL;
    g_clear_pointer(&self->draft, gst_nn_settings_unref);
    g_mutex_unlock(&self->lock);

    NnError error;
    gboolean works = !draft || !input || try_out(self, draft, input, &error) == NN_OK;
    if (draft && works) {
        g_mutex_lock(&self->lock);
        gst_nn_settings_unref(self->settings);
        self->settings = gst_nn_settings_ref(draft);
        g_mutex_unlock(&self->lock);
    }
    g_rec_mutex_unlock(&self->commit_lock);
    if (!works) {
        g_autofree char *change = describe_change(self, before, draft);
        gst_nn_post_warning(self, "Ignoring%s, and keeping what was set before: %s", change,
                            error.message);
    }
}
