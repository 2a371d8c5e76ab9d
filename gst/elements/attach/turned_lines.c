// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/attach/turned_lines.h"

#include <math.h>

/* A reading is clearly the better if it has this score, leads by this much, and the other is this
 * many times as far from a score of 1. */
#define CLEAR_SCORE 0.9
#define CLEAR_LEAD 0.02
#define CLEAR_RATIO 4
/* An unclear line is turned if it runs within 45 degrees of the opposite way to the clear ones. */
#define OPPOSITE_COSINE (-M_SQRT1_2)

typedef enum { TURNED = -1, UNCLEAR, UPRIGHT } Verdict;

static GstNnClass reading_of(const GstNnViewDetections *view)
{
    const GstNnText *text = gst_nn_object_get(view->detections.results->whole, &gst_nn_text_kind);
    return text ? text->reading : (GstNnClass){0};
}

static gboolean is_clearly_better(double score, double other)
{
    return score >= CLEAR_SCORE && score - other > CLEAR_LEAD &&
           CLEAR_RATIO * (1 - score) < 1 - other;
}

static gboolean has_letter(const char *text)
{
    while (*text && !g_unichar_isalpha(g_utf8_get_char(text)))
        text = g_utf8_next_char(text);
    return *text != 0;
}

/* Many numbers are numbers upside down too, above all on a seven-segment display, and may well
 * score better that way. So a number never counts as turned by its own scores. */
static Verdict judge(const GstNnViewDetections *pair)
{
    const GstNnClass upright = reading_of(&pair[0]), turned = reading_of(&pair[1]);
    if (is_clearly_better(upright.score, turned.score))
        return UPRIGHT;
    const gboolean is_number = upright.label && !has_letter(upright.label);
    return !is_number && is_clearly_better(turned.score, upright.score) ? TURNED : UNCLEAR;
}

/* The unit vector in the frame along which the view runs from left to right. */
static GstNnPoint direction_of(const GstNnViewDetections *view)
{
    const NnCoordinateMap to_frame = gst_nn_map_invert(view->detections.to_picture);
    const double length = hypot(to_frame.xx, to_frame.yx);
    return (GstNnPoint){to_frame.xx / length, to_frame.yx / length};
}

static const GstNnViewDetections *pair_at(const GArray *views, guint index)
{
    const GstNnViewDetections *pair = &g_array_index(views, GstNnViewDetections, index);
    return index + 1 < views->len && !pair[0].region.is_turned && pair[1].region.is_turned ? pair
                                                                                           : NULL;
}

/* The sum of the directions in which the clear lines are written. */
static GstNnPoint sum_directions(const GArray *views)
{
    GstNnPoint sum = {0};
    for (guint i = 0; i < views->len; i++) {
        const GstNnViewDetections *pair = pair_at(views, i);
        const Verdict verdict = pair ? judge(pair) : UNCLEAR;
        if (verdict == UNCLEAR)
            continue;
        const GstNnPoint direction = direction_of(pair);
        sum.x += verdict * direction.x;
        sum.y += verdict * direction.y;
    }
    return sum;
}

/* Clear lines that cancel out, to less than half a line, are no evidence. */
static gboolean runs_against(const GstNnViewDetections *view, GstNnPoint sum)
{
    const GstNnPoint direction = direction_of(view);
    const double length = hypot(sum.x, sum.y);
    return length > 0.5 && direction.x * sum.x + direction.y * sum.y < OPPOSITE_COSINE * length;
}

void gst_nn_choose_turned_lines(GArray *views)
{
    const GstNnPoint sum = sum_directions(views);
    for (guint i = 0; i < views->len; i++) {
        const GstNnViewDetections *pair = pair_at(views, i);
        if (!pair)
            continue;
        const Verdict verdict = judge(pair);
        const gboolean is_turned = verdict == UNCLEAR ? runs_against(pair, sum) : verdict == TURNED;
        g_array_remove_index(views, is_turned ? i : i + 1);
    }
}
