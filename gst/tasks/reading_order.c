// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/tasks/reading_order.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A box that is this many times as high as wide is a vertical line, and no single character. */
#define VERTICAL_LINE 3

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

/* Makes a vertical line's width its length, so that it has a slant of a quarter turn. */
static GstNnRotatedBox along_line(GstNnRotatedBox box)
{
    if (box.height < VERTICAL_LINE * box.width)
        return box;
    return (GstNnRotatedBox){box.center_x, box.center_y, box.height, box.width,
                             box.angle + (box.angle > G_PI_4 ? -G_PI_2 : G_PI_2)};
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
        lines[i] = (Line){objects->pdata[i], along_line(gst_nn_rotated_box_map(*box, to_picture)),
                          .index = i};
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

static gboolean is_digit(const char *symbol)
{
    return g_unichar_isdigit(g_utf8_get_char(symbol));
}

static gboolean is_left_to_right(const char *symbol)
{
    return g_unichar_isalnum(g_utf8_get_char(symbol)) && !is_right_to_left(symbol);
}

/* Such as the sign of a currency, which stays on its side of a number. */
static gboolean is_unit(const char *symbol)
{
    return g_unichar_type(g_utf8_get_char(symbol)) == G_UNICODE_CURRENCY_SYMBOL ||
           g_strv_contains((const char *const[]){"%", "#", "°", NULL}, symbol);
}

/* A number has single separators between its digits, and any units at its ends. */
static gsize count_number(const char **symbols, gsize count, gboolean takes_units)
{
    gsize n = 0;
    gboolean has_digit = FALSE;
    for (; n < count; n++) {
        gboolean is_separator = n && n + 1 < count && strchr(".,:/+-", *symbols[n]) &&
                                is_digit(symbols[n - 1]) && is_digit(symbols[n + 1]);
        if (!is_digit(symbols[n]) && !is_separator && !(takes_units && is_unit(symbols[n])))
            break;
        has_digit |= is_digit(symbols[n]);
    }
    return has_digit ? n : 0;
}

/* How many symbols from the first are typed from left to right. A Latin word takes along the words
 * and numbers that follow it, and what is between them. A number takes no other number along. */
static gsize count_left_to_right(const char **symbols, gsize count, gboolean takes_units)
{
    gsize n = count_number(symbols, count, takes_units);
    if (n == count || !is_left_to_right(symbols[n]))
        return n;
    for (gsize i = n; i < count && !is_right_to_left(symbols[i]); i++)
        if (is_left_to_right(symbols[i]) ||
            (i == n && is_digit(symbols[i - 1]) && is_unit(symbols[i])))
            n = i + 1;
    return n;
}

static void reverse(const char **symbols, gsize count)
{
    for (gsize i = 0; i < count / 2; i++) {
        const char *swapped = symbols[i];
        symbols[i] = symbols[count - 1 - i];
        symbols[count - 1 - i] = swapped;
    }
}

/* From right to left, a bracket that opens looks like one that closes. */
static const char *mirror(const char *symbol)
{
    gunichar mirrored = 0;
    char text[8] = {0};
    if (*g_utf8_next_char(symbol) || !g_unichar_get_mirror_char(g_utf8_get_char(symbol), &mirrored))
        return symbol;
    g_unichar_to_utf8(mirrored, text);
    return g_intern_string(text);
}

/* This undoes the Unicode bidirectional algorithm, for a line that starts at the right. By that
 * algorithm, a number takes its units along among Hebrew letters, but not among Arabic ones. */
void gst_nn_restore_logical_order(const char **symbols, gsize count)
{
    gsize letter = 0;
    while (letter < count && !is_right_to_left(symbols[letter]))
        letter++;
    if (letter == count)
        return;
    const gboolean is_hebrew =
        g_unichar_get_script(g_utf8_get_char(symbols[letter])) == G_UNICODE_SCRIPT_HEBREW;
    for (gsize first = 0, n; first < count; first += MAX(n, 1)) {
        n = count_left_to_right(symbols + first, count - first, is_hebrew);
        reverse(symbols + first, n);
        if (!n)
            symbols[first] = mirror(symbols[first]);
    }
    reverse(symbols, count);
}
