// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/tasks/reading_order.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    GstNnObject *object;
    GstNnRotatedBox box;
    double key; /* What the next sort goes by. */
    guint index;
} Line;

static int compare_keys(const void *first, const void *second)
{
    const Line *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->index > b->index) - (a->index < b->index);
}

/* The median of the angles, weighted by length. */
static double find_slant(Line *lines, guint count)
{
    double remaining = 0;
    for (guint i = 0; i < count; i++) {
        lines[i].key = lines[i].box.angle;
        remaining += lines[i].box.width / 2;
    }
    qsort(lines, count, sizeof *lines, compare_keys);
    guint median = 0;
    while (median + 1 < count && (remaining -= lines[median].box.width) > 0)
        median++;
    return lines[median].box.angle;
}

/* The lines are sorted by how far down they are. A row ends where a line's middle is no longer
 * level with the row's first line. */
static guint count_row(const Line *lines, guint count)
{
    guint n = 1;
    while (n < count && lines[n].key - lines->key < MIN(lines[n].box.height, lines->box.height) / 2)
        n++;
    return n;
}

void gst_nn_sort_for_reading(GPtrArray *objects, const NnCoordinateMap *to_picture)
{
    const guint count = objects->len;
    if (count < 2)
        return;
    g_autofree Line *lines = g_new(Line, count);
    for (guint i = 0; i < count; i++) {
        const GstNnRotatedBox *box = gst_nn_object_get(objects->pdata[i], &gst_nn_rotated_box_kind);
        lines[i] = (Line){objects->pdata[i], gst_nn_rotated_box_map(*box, to_picture), .index = i};
    }
    const double slant = find_slant(lines, count), cosine = cos(slant), sine = sin(slant);
    for (Line *line = lines; line < lines + count; line++)
        line->key = line->box.center_y * cosine - line->box.center_x * sine;
    qsort(lines, count, sizeof *lines, compare_keys);
    for (guint first = 0, n; first < count; first += n) {
        n = count_row(lines + first, count - first);
        for (Line *line = lines + first; line < lines + first + n; line++)
            line->key = line->box.center_x * cosine + line->box.center_y * sine;
        qsort(lines + first, n, sizeof *lines, compare_keys);
    }
    for (guint i = 0; i < count; i++)
        objects->pdata[i] = lines[i].object;
}

/* Numbers run from left to right in these scripts too. */
static gboolean is_right_to_left(const char *symbol)
{
    gunichar character = g_utf8_get_char(symbol);
    GUnicodeScript script = g_unichar_get_script(character);
    return g_unichar_isalpha(character) &&
           (script == G_UNICODE_SCRIPT_ARABIC || script == G_UNICODE_SCRIPT_HEBREW);
}

static gboolean is_left_to_right(const char *symbol)
{
    return g_unichar_isalnum(g_utf8_get_char(symbol)) && !is_right_to_left(symbol);
}

static void reverse(const char **first, const char **last)
{
    for (; first < last; first++, last--) {
        const char *swapped = *first;
        *first = *last;
        *last = swapped;
    }
}

void gst_nn_restore_logical_order(const char **symbols, gsize count)
{
    gboolean has_right_to_left = FALSE;
    for (gsize i = 0; i < count; i++)
        has_right_to_left |= is_right_to_left(symbols[i]);
    if (!has_right_to_left)
        return;
    reverse(symbols, symbols + count - 1);
    /* Numbers and Latin words turn back, with the spaces and punctuation between them. */
    for (gsize first = 0; first < count; first++) {
        if (!is_left_to_right(symbols[first]))
            continue;
        gsize last = first;
        for (gsize i = first; i < count && !is_right_to_left(symbols[i]); i++)
            last = is_left_to_right(symbols[i]) ? i : last;
        reverse(symbols + first, symbols + last);
        first = last;
    }
}
