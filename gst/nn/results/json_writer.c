// SPDX-License-Identifier: LGPL-2.1-or-later
/* Numbers, strings and lists, as the JSON has them. */
#include <cJSON.h>
#include <math.h>

#include "gst/nn/results/json.h"

void gst_nn_append_whole(GString *text, guint64 number)
{
    char digits[20];
    size_t at = sizeof digits;
    do
        digits[--at] = (char)('0' + number % 10);
    while (number /= 10);
    g_string_append_len(text, digits + at, (gssize)(sizeof digits - at));
}

/* With no zeros at the end. */
static void append_fixed(GString *text, guint64 units, guint64 units_in_one)
{
    gst_nn_append_whole(text, units / units_in_one);
    if (units %= units_in_one)
        g_string_append_c(text, '.');
    for (; units; units %= units_in_one) {
        units_in_one /= 10;
        g_string_append_c(text, (char)('0' + units / units_in_one));
    }
}

/* To seven digits, which is about all that a model's float32 has. */
static void append_real(GString *text, double number)
{
    double size = fabs(number);
    if (!(size >= 1e-4 && size < 1e7)) {
        char room[G_ASCII_DTOSTR_BUF_SIZE];
        g_string_append(text, size > 0 && isfinite(size)
                                  ? g_ascii_formatd(room, sizeof room, "%.7g", number)
                                  : "0");
        return;
    }
    guint64 units_in_one = 1;
    while (size * (double)units_in_one < 1e6)
        units_in_one *= 10;
    if (number < 0)
        g_string_append_c(text, '-');
    append_fixed(text, (guint64)(size * (double)units_in_one + 0.5), units_in_one);
}

void gst_nn_json_add_text(GstNnJsonWriter *writer, cJSON *parent, const char *key)
{
    cJSON_AddItemToObjectCS(parent, key, cJSON_CreateRaw(writer->text->str));
    g_string_truncate(writer->text, 0);
}

void gst_nn_json_add_whole(GstNnJsonWriter *writer, cJSON *parent, const char *key, gint64 number)
{
    if (number < 0)
        return;
    gst_nn_append_whole(writer->text, number);
    gst_nn_json_add_text(writer, parent, key);
}

void gst_nn_json_add_seconds(GstNnJsonWriter *writer, cJSON *parent, const char *key,
                             GstClockTime time)
{
    if (!GST_CLOCK_TIME_IS_VALID(time))
        return;
    append_fixed(writer->text, time, GST_SECOND);
    gst_nn_json_add_text(writer, parent, key);
}

void gst_nn_json_add_reals(GstNnJsonWriter *writer, cJSON *parent, const char *key,
                           const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        append_real(g_string_append_c(writer->text, i ? ',' : '['), numbers[i]);
    g_string_append_c(writer->text, ']');
    gst_nn_json_add_text(writer, parent, key);
}

void gst_nn_json_add_floats(GstNnJsonWriter *writer, cJSON *parent, const char *key, GBytes *floats,
                            size_t row_size)
{
    gsize count = 0;
    const float *values = gst_nn_floats(floats, &count);
    if (!count)
        return;
    g_string_append(writer->text, row_size ? "[[" : "[");
    for (size_t i = 0; i < count; i++) {
        if (i)
            g_string_append(writer->text, row_size && i % row_size == 0 ? "],[" : ",");
        append_real(writer->text, values[i]);
    }
    g_string_append(writer->text, row_size ? "]]" : "]");
    gst_nn_json_add_text(writer, parent, key);
}

static cJSON *add_child(cJSON *parent, const char *key, cJSON *child)
{
    if (key ? cJSON_AddItemToObjectCS(parent, key, child) : cJSON_AddItemToArray(parent, child))
        return child;
    cJSON_Delete(child);
    return NULL;
}

cJSON *gst_nn_json_add_object(cJSON *parent, const char *key)
{
    return add_child(parent, key, cJSON_CreateObject());
}

cJSON *gst_nn_json_ensure_list(cJSON *parent, const char *key)
{
    cJSON *list = cJSON_GetObjectItemCaseSensitive(parent, key);
    return list ? list : add_child(parent, key, cJSON_CreateArray());
}

void gst_nn_json_add_string(cJSON *parent, const char *key, const char *text)
{
    if (!text || !*text)
        return;
    /* Another element's region, or an element's name, may have any bytes. */
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    add_child(parent, key, cJSON_CreateString(valid));
}

void gst_nn_json_add_score(GstNnJsonWriter *writer, cJSON *parent, const char *key, double score)
{
    if (!isfinite(score))
        return;
    append_real(writer->text, score);
    gst_nn_json_add_text(writer, parent, key);
}

void gst_nn_json_add_class(GstNnJsonWriter *writer, cJSON *parent, const GstNnClass *class)
{
    gst_nn_json_add_string(parent, "label", class->label);
    gst_nn_json_add_whole(writer, parent, "class", class->number);
    gst_nn_json_add_score(writer, parent, "score", class->score);
}
