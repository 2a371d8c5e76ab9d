// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/convert/sensor.h"

#include <math.h>

/* The smoothing factor of automatic white balance, for each frame. */
#define ADAPTATION 0.1
/* A larger gain would leave only the sensor's noise and rounding. */
#define MAX_FACTOR 64

enum { TONE_SRGB, TONE_LINEAR };

void gst_nn_sensor_add_properties(GstNnTransformClass *klass)
{
    static const char *const tones[] = {[TONE_SRGB] = "srgb", [TONE_LINEAR] = "linear", NULL};
    GParamSpec *properties[] = {
        gst_nn_double_property(
            "black-level",
            "For Bayer video, what the sensor gives in the dark, as a fraction of white",
            "0 to 0.9", 0),
        gst_nn_text_property(
            "white-balance",
            "For Bayer video, the gains of red, green and blue, or auto; if unset, all 1", NULL),
        gst_nn_text_property("color-matrix",
                             "For Bayer video, nine numbers, row by row, that take the sensor's "
                             "RGB to the picture's",
                             NULL),
        gst_nn_enum_property("tone", "For Bayer video, the curve from light to levels",
                             gst_nn_enum_type("GstNnTone", tones, NULL), TONE_SRGB),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        gst_nn_transform_add_property(klass, properties[i]);
}

/* Leaves `values` as they are if the property is unset. */
static NnStatus load_factors(GstNnSettings *settings, const char *name, size_t needed, double least,
                             double *values, NnError *error)
{
    const double *list = NULL;
    size_t count = 0;
    NN_TRY(gst_nn_settings_list(settings, name, &list, &count, error));
    if (count && count != needed)
        return nn_invalid(error, "%s has %zu numbers, and needs %zu", name, count, needed);
    for (size_t i = 0; i < count; i++) {
        if (!(list[i] >= least && list[i] <= MAX_FACTOR))
            return nn_invalid(error, "%s holds %g, which is outside %g..%d", name, list[i], least,
                              MAX_FACTOR);
        values[i] = list[i];
    }
    return NN_OK;
}

NnStatus gst_nn_sensor_load(GstNnSettings *settings, GstNnSensorSettings *loaded, NnError *error)
{
    NnDevelopment *development = &loaded->development;
    const char *balance = gst_nn_settings_text(settings, "white-balance");
    g_autofree char *word = g_strstrip(g_strdup(balance ? balance : ""));
    double matrix[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    *development = (NnDevelopment){.black_level = gst_nn_settings_number(settings, "black-level"),
                                   .gains = {1, 1, 1},
                                   .is_srgb = gst_nn_settings_int(settings, "tone") == TONE_SRGB};
    if (!(development->black_level >= 0 && development->black_level <= 0.9))
        return nn_invalid(error,
                          "black-level %g is outside 0..0.9: it is a fraction of white, so 64 in "
                          "10 bits is 0.0626",
                          development->black_level);
    loaded->balances_white = g_ascii_strcasecmp(word, "auto") == 0;
    if (!loaded->balances_white)
        NN_TRY(load_factors(settings, "white-balance", 3, 0, development->gains, error));
    NN_TRY(load_factors(settings, "color-matrix", 9, -MAX_FACTOR, matrix, error));
    memcpy(development->matrix, matrix, sizeof matrix);
    loaded->changed = development->black_level                         ? "black-level"
                      : *word                                          ? "white-balance"
                      : gst_nn_settings_text(settings, "color-matrix") ? "color-matrix"
                      : !development->is_srgb                          ? "tone"
                                                                       : NULL;
    return NN_OK;
}

NnDevelopment gst_nn_white_balance_update(GstNnWhiteBalance *balance,
                                          const GstNnSensorSettings *settings,
                                          const GstNnFrame *frame)
{
    NnDevelopment development = settings->development;
    double gains[3];
    if (nn_bayer_gray_world(&frame->format, &frame->frame, frame->shown, development.black_level,
                            gains)) {
        for (int c = 0; c < 3; c++)
            balance->gains[c] +=
                (gains[c] - balance->gains[c]) * (balance->is_known ? ADAPTATION : 1);
        balance->is_known = TRUE;
    }
    if (balance->is_known)
        memcpy(development.gains, balance->gains, sizeof gains);
    return development;
}
