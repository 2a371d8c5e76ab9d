// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/schedule/votes.h"

#include <math.h>

#include "nn/track/tracker.h"

/* A track is settled once this many answers in a row agree with the outcome. */
#define AGREEING_ANSWERS 3
#define GROWTH_TO_RUN_AGAIN 1.2
#define MIN_AGREEING_COSINE 0.8
/* Text may change, or come out from behind something, while its track goes on. So only the latest
 * readings vote, and a settled line is read again after so many frames. */
#define MAX_READINGS 7
#define FRAMES_TO_READ_AGAIN 10
/* Fewer than nnattach's cache holds, which supplies a settled track's outcome. */
#define MAX_TRACKS (2 * NN_MAX_TRACKS)

typedef struct {
    gint64 track;
    guint scene;
    guint n_answers, n_agreeing;
    double largest_size; /* At which the model has seen it. */
    GArray *classes;     /* Of GstNnClass, with the sums of their scores, best first. */
    GArray *embedding;   /* Of double: the sum of the embeddings, each scaled to a length of 1. */
    GPtrArray *readings; /* Of GBytes with a GstNnText, oldest first. */
    guint n_skipped_frames; /* Since the latest answer. */
    GList link;             /* In `by_use`. */
} Tally;

static void clear_class(gpointer class)
{
    g_free(((GstNnClass *)class)->label);
}

static void free_tally(gpointer data)
{
    Tally *tally = data;
    g_array_unref(tally->classes);
    g_array_unref(tally->embedding);
    g_ptr_array_unref(tally->readings);
    g_free(tally);
}

static void evict(GstNnVotes *self, Tally *tally)
{
    g_queue_unlink(&self->by_use, &tally->link);
    g_hash_table_remove(self->by_track, &tally->track);
}

static Tally *find_tally(GstNnVotes *self, gint64 track)
{
    Tally *tally = self->by_track ? g_hash_table_lookup(self->by_track, &track) : NULL;
    if (tally) {
        g_queue_unlink(&self->by_use, &tally->link);
        g_queue_push_tail_link(&self->by_use, &tally->link);
    }
    return tally;
}

static Tally *ensure_tally(GstNnVotes *self, const GstNnRegion *region)
{
    Tally *tally = find_tally(self, region->track);
    if (tally && tally->scene == region->scene)
        return tally;
    if (tally || self->by_use.length == MAX_TRACKS)
        evict(self, tally ? tally : g_queue_peek_head(&self->by_use));
    if (!self->by_track)
        self->by_track = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_tally);
    tally = g_new(Tally, 1);
    *tally = (Tally){.track = region->track,
                     .scene = region->scene,
                     .classes = g_array_new(FALSE, FALSE, sizeof(GstNnClass)),
                     .embedding = g_array_new(FALSE, TRUE, sizeof(double)),
                     .readings = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                     .link.data = tally};
    g_array_set_clear_func(tally->classes, clear_class);
    g_hash_table_insert(self->by_track, &tally->track, tally);
    g_queue_push_tail_link(&self->by_use, &tally->link);
    return tally;
}

static double size_of(const GstNnRegion *region)
{
    return sqrt((double)region->box.width * region->box.height);
}

gboolean gst_nn_votes_are_settled(GstNnVotes *self, const GstNnRegion *region)
{
    Tally *tally = find_tally(self, region->track);
    if (tally && tally->readings->len && ++tally->n_skipped_frames >= FRAMES_TO_READ_AGAIN)
        return FALSE;
    return tally && tally->scene == region->scene && tally->n_agreeing >= AGREEING_ANSWERS &&
           size_of(region) < GROWTH_TO_RUN_AGAIN * tally->largest_size;
}

static int compare_numbers(gconstpointer a, gconstpointer b)
{
    const GstNnClass *first = a, *second = b;
    return (first->number > second->number) - (first->number < second->number);
}

static int compare_scores(gconstpointer a, gconstpointer b)
{
    const GstNnClass *first = a, *second = b;
    return (first->score < second->score) - (first->score > second->score);
}

/* Each count_ function returns the outcome, and says whether the answer agrees with it. */

/* A class's score is its mean over the answers, where one that leaves it out gives it 0. */
static GBytes *count_classes(Tally *tally, GBytes *answer, gboolean *agrees)
{
    gsize count = 0;
    const GstNnClass *classes = gst_nn_classes(answer, &count);
    guint n_known = tally->classes->len;
    g_array_sort(tally->classes, compare_numbers);
    for (gsize i = 0; i < count; i++) {
        GstNnClass *known = n_known ? bsearch(&classes[i], tally->classes->data, n_known,
                                              sizeof *known, compare_numbers)
                                    : NULL;
        if (known) {
            known->score += classes[i].score;
            continue;
        }
        GstNnClass added = classes[i];
        added.label = g_strdup(added.label);
        g_array_append_val(tally->classes, added);
    }
    g_array_sort(tally->classes, compare_scores);
    g_autofree GstNnClass *best = g_memdup2(tally->classes->data, count * sizeof *best);
    for (gsize i = 0; i < count; i++)
        best[i].score /= tally->n_answers;
    *agrees = count && best->number == classes->number;
    return gst_nn_classes_new(best, count);
}

/* The outcome has the answers' mean direction, and the latest one's length. */
static GBytes *count_embedding(Tally *tally, GBytes *answer, gboolean *agrees)
{
    gsize count = 0;
    const float *values = gst_nn_floats(answer, &count);
    double length = 0, sum_length = 0, earlier_length = 0, product = 0;
    double *sum = (double *)g_array_set_size(tally->embedding, count)->data;
    for (gsize i = 0; i < count; i++) {
        length += (double)values[i] * values[i];
        earlier_length += sum[i] * sum[i];
        product += sum[i] * values[i];
    }
    length = sqrt(length);
    *agrees = product >= MIN_AGREEING_COSINE * length * sqrt(earlier_length);
    for (gsize i = 0; i < count && length; i++) {
        sum[i] += values[i] / length;
        sum_length += sum[i] * sum[i];
    }
    if (!sum_length)
        return g_bytes_ref(answer);
    double scale = length / sqrt(sum_length);
    float *mean = g_new(float, count);
    for (gsize i = 0; i < count; i++)
        mean[i] = (float)CLAMP(sum[i] * scale, -G_MAXFLOAT, G_MAXFLOAT);
    return g_bytes_new_take(mean, count * sizeof *mean);
}

static const GstNnText *reading_at(const Tally *tally, guint index)
{
    return g_bytes_get_data(tally->readings->pdata[index], NULL);
}

/* The text with the highest sum of scores wins, or of equals the latest. Its score is its mean over
 * the readings, where another text gives it 0. NULL if there are none. */
static GBytes *elect_text(const Tally *tally)
{
    const GstNnText *best = NULL;
    double best_sum = 0;
    for (guint i = 0; i < tally->readings->len; i++) {
        double sum = 0;
        for (guint k = 0; k < tally->readings->len; k++)
            if (g_str_equal(reading_at(tally, i)->reading.label,
                            reading_at(tally, k)->reading.label))
                sum += reading_at(tally, k)->reading.score;
        best = sum >= best_sum ? reading_at(tally, i) : best;
        best_sum = MAX(best_sum, sum);
    }
    return best
               ? gst_nn_text_new(best->reading.label, best_sum / tally->readings->len, best->is_cut)
               : NULL;
}

/* Whether it is short only because the frame's edge cut the line. */
static gboolean is_fragment(const GstNnText *text, const GstNnText *other)
{
    return text->is_cut && !other->is_cut &&
           g_utf8_strlen(text->reading.label, -1) < g_utf8_strlen(other->reading.label, -1);
}

/* The fragments that a plate gives as it enters or leaves the frame have no vote. */
static GBytes *count_text(Tally *tally, GBytes *answer, gboolean *agrees)
{
    const GstNnText *text = g_bytes_get_data(answer, NULL);
    g_autoptr(GBytes) earlier = elect_text(tally);
    if (earlier && is_fragment(text, g_bytes_get_data(earlier, NULL))) {
        *agrees = TRUE;
        return g_steal_pointer(&earlier);
    }
    for (guint i = tally->readings->len; i-- > 0;) {
        if (!is_fragment(reading_at(tally, i), text))
            continue;
        g_ptr_array_remove_index(tally->readings, i);
        tally->n_agreeing = 0;
    }
    if (tally->readings->len == MAX_READINGS)
        g_ptr_array_remove_index(tally->readings, 0);
    g_ptr_array_add(tally->readings, g_bytes_ref(answer));
    GBytes *outcome = elect_text(tally);
    const GstNnText *elected = g_bytes_get_data(outcome, NULL);
    *agrees = g_str_equal(elected->reading.label, text->reading.label);
    return outcome;
}

static const struct {
    const GstNnPartKind *kind;
    GBytes *(*count)(Tally *tally, GBytes *answer, gboolean *agrees);
} ballots[] = {{&gst_nn_classes_kind, count_classes},
               {&gst_nn_embedding_kind, count_embedding},
               {&gst_nn_text_kind, count_text}};

void gst_nn_votes_cast(GstNnVotes *self, const GstNnRegion *region, GstNnObject *answer)
{
    Tally *tally = ensure_tally(self, region);
    gboolean agrees = FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(ballots); i++) {
        GstNnPart *part = (GstNnPart *)gst_nn_object_find_part(answer, ballots[i].kind);
        if (!part)
            continue;
        g_autoptr(GBytes) value = part->value;
        tally->n_answers++;
        part->value = ballots[i].count(tally, value, &agrees);
    }
    /* A frame on which the text can't be read takes nothing from the earlier ones. */
    if (!gst_nn_object_find_part(answer, &gst_nn_text_kind))
        gst_nn_object_take_part(answer, &gst_nn_text_kind, elect_text(tally), NULL);
    tally->n_skipped_frames = 0;
    tally->n_agreeing = agrees ? tally->n_agreeing + 1 : 0;
    tally->largest_size = MAX(tally->largest_size, size_of(region));
}

void gst_nn_votes_clear(GstNnVotes *self)
{
    g_clear_pointer(&self->by_track, g_hash_table_unref);
    g_queue_init(&self->by_use);
}
