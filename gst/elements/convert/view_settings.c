// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/convert/view_settings.h"

#include <math.h>

#include "gst/base/settings/names.h"
#include "nn/image/align.h"
#include "nn/image/filter.h"

void gst_nn_view_add_properties(GstNnTransformClass *klass)
{
    static const char *const aligns[] = {[GST_NN_ALIGN_NONE] = "none",
                                         [GST_NN_ALIGN_ANGLE] = "angle",
                                         [GST_NN_ALIGN_KEYPOINTS] = "keypoints",
                                         [GST_NN_ALIGN_AXIS] = "axis",
                                         NULL};
    GParamSpec *properties[] = {
        gst_nn_int_property("interval", "Convert every Nth frame, and mark the others as skipped",
                            "at least 1", 1),
        gst_nn_bool_property("half-pixel",
                             "Sample at the centres of the tensor's pixels; false samples at their "
                             "corners, bilinearly, as MediaPipe does on a CPU",
                             TRUE),
        gst_nn_bool_property("regions",
                             "Send a tensor for each region of interest, or a GAP event for a "
                             "frame with none; the tensor's size must be set or negotiated",
                             FALSE),
        gst_nn_text_property("region-type",
                             "Take only the regions of this type, such as a label of nnattach's, "
                             "or of these types, with commas between",
                             NULL),
        gst_nn_double_property("region-margin",
                               "The fraction of a region's size to add on each side", "above -0.5",
                               0),
        gst_nn_bool_property("region-square", "Widen each region to a square", FALSE),
        gst_nn_enum_property(
            "region-align",
            "How to turn each region upright: by its object's angle, so that its keypoints fall on "
            "align-points, or by the two keypoints of align-axis",
            gst_nn_enum_type("GstNnRegionAlign", aligns, NULL), GST_NN_ALIGN_NONE),
        gst_nn_text_property("align-points",
                             "Where an object's first keypoints belong in the tensor: x, y, x, y "
                             "and so on, in pixel edges",
                             NULL),
        gst_nn_text_property("align-axis",
                             "Two keypoints' numbers, and where the line from the first to the "
                             "second points in the tensor, in degrees clockwise from the right; "
                             "optionally, the only count of keypoints that this holds for",
                             NULL),
        gst_nn_text_property("align-model",
                             "The name of the nninfer or nnattach whose keypoints align a region; "
                             "if unset, the first that gave enough",
                             NULL),
        gst_nn_double_property("region-shift",
                               "For region-align=axis, how far down the turned region moves, as a "
                               "fraction of the object's height",
                               "-10 to 10", 0),
        gst_nn_text_property(
            "tiles", "Send a tensor for each tile, row by row: 3x2 is three columns and two rows",
            NULL),
        gst_nn_double_property(
            "tile-overlap", "The fraction of a tile that it shares with the next", "0 to 0.9", 0.2),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        gst_nn_transform_add_property(klass, properties[i]);
}

static gboolean is_index(double number)
{
    return number >= 0 && number <= G_MAXINT && number == floor(number);
}

static NnStatus load_axis(GstNnSettings *settings, GstNnViewSettings *loaded, NnError *error)
{
    const double *axis = NULL;
    size_t count = 0;
    NN_TRY(gst_nn_settings_list(settings, "align-axis", &axis, &count, error));
    loaded->region_shift = gst_nn_settings_number(settings, "region-shift");
    if (loaded->region_align != GST_NN_ALIGN_AXIS)
        return count || loaded->region_shift ? nn_invalid(error, "%s needs region-align=axis",
                                                          count ? "align-axis" : "region-shift")
                                             : NN_OK;
    if ((count != 3 && count != 4) || !is_index(axis[0]) || !is_index(axis[1]) ||
        axis[0] == axis[1] || !isfinite(axis[2]))
        return nn_invalid(error, "align-axis must be two different keypoints' numbers and an angle "
                                 "in degrees, such as 0,1,0 for a face's eyes");
    if (count == 4 && !(is_index(axis[3]) && axis[3] > MAX(axis[0], axis[1])))
        return nn_invalid(error,
                          "align-axis ends in %g, which must be a count of keypoints that includes "
                          "numbers %g and %g",
                          axis[3], axis[0], axis[1]);
    if (!(fabs(loaded->region_shift) <= 10))
        return nn_invalid(error, "region-shift %g is outside -10..10", loaded->region_shift);
    loaded->axis_from = (size_t)axis[0];
    loaded->axis_to = (size_t)axis[1];
    loaded->axis_angle = axis[2] * G_PI / 180;
    loaded->n_axis_keypoints = count == 4 ? (size_t)axis[3] : 0;
    return NN_OK;
}

static NnStatus load_alignment(GstNnSettings *settings, GstNnViewSettings *loaded, NnError *error)
{
    size_t count = 0;
    NnCoordinateMap unused;
    loaded->region_align = gst_nn_settings_int(settings, "region-align");
    NN_TRY(gst_nn_settings_list(settings, "align-points", &loaded->align_points, &count, error));
    loaded->n_align_points = count / 2;
    if (loaded->region_align && !loaded->regions)
        return nn_invalid(error, "region-align works on regions: set regions=true");
    loaded->align_model = gst_nn_settings_text(settings, "align-model");
    if (loaded->align_model && loaded->region_align != GST_NN_ALIGN_KEYPOINTS &&
        loaded->region_align != GST_NN_ALIGN_AXIS)
        return nn_invalid(error, "align-model needs region-align=keypoints or axis");
    NN_TRY(load_axis(settings, loaded, error));
    if (loaded->region_align != GST_NN_ALIGN_KEYPOINTS)
        return count ? nn_invalid(error, "align-points needs region-align=keypoints") : NN_OK;
    if (count < 4 || count % 2)
        return nn_invalid(error,
                          "align-points has %zu numbers, and needs an x and a y for each of two or "
                          "more keypoints",
                          count);
    if (!nn_align_points(loaded->align_points, loaded->align_points, count / 2, 1, &unused))
        return nn_invalid(error, "align-points %s must be finite, and must not all coincide",
                          gst_nn_settings_text(settings, "align-points"));
    if (loaded->region_margin || loaded->region_square)
        return nn_invalid(error,
                          "%s has no meaning with region-align=keypoints: move align-points closer "
                          "together to show more",
                          loaded->region_margin ? "region-margin" : "region-square");
    return NN_OK;
}

static NnStatus load_tiles(const GstNnSettings *settings, GstNnViewSettings *loaded, NnError *error)
{
    const char *text = gst_nn_settings_text(settings, "tiles");
    loaded->tile_overlap = gst_nn_settings_number(settings, "tile-overlap");
    if (!(loaded->tile_overlap >= 0 && loaded->tile_overlap <= 0.9))
        return nn_invalid(error, "tile-overlap %g is outside 0..0.9: it is a fraction of a tile",
                          loaded->tile_overlap);
    if (!text)
        return NN_OK;
    g_auto(GStrv) parts = g_strsplit_set(text, "xX", -1);
    guint64 counts[2] = {0};
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(g_strstrip(parts[0]), 10, 1, G_MAXINT, &counts[0], NULL) ||
        !g_ascii_string_to_unsigned(g_strstrip(parts[1]), 10, 1, G_MAXINT, &counts[1], NULL))
        return nn_invalid(
            error, "tiles \"%s\" must be columns and rows, each 1 or more, such as 3x2", text);
    if (counts[0] * counts[1] > GST_NN_MAX_TILES)
        return nn_fail(
            error, NN_TOO_LARGE,
            "tiles %s is over the limit of %d tiles, and no side may have more tiles than pixels",
            text, GST_NN_MAX_TILES);
    if (counts[0] * counts[1] == 1)
        return NN_OK;
    if (loaded->regions)
        return nn_invalid(error, "tiles %s divides whole frames, so it can't go with regions=true",
                          text);
    loaded->tile_columns = (int)counts[0];
    loaded->tile_rows = (int)counts[1];
    return NN_OK;
}

static NnStatus check_sampling(const GstNnSettings *settings, const GstNnViewSettings *loaded,
                               NnError *error)
{
    gboolean antialiases =
        gst_nn_settings_is_set(settings, "antialias") && gst_nn_settings_int(settings, "antialias");
    int method = gst_nn_settings_int(settings, "method");
    gboolean has_other_method = method != NN_METHOD_AUTO && method != NN_BILINEAR;
    if (loaded->samples_corners && (antialiases || has_other_method))
        return nn_invalid(error,
                          "half-pixel=false is bilinear with no antialiasing: set half-pixel=true, "
                          "or leave %s out",
                          antialiases ? "antialias" : "method");
    return NN_OK;
}

NnStatus gst_nn_view_load(GstNnSettings *settings, GstNnViewSettings *loaded, NnError *error)
{
    loaded->interval = gst_nn_settings_int(settings, "interval");
    loaded->samples_corners = !gst_nn_settings_int(settings, "half-pixel");
    loaded->regions = gst_nn_settings_int(settings, "regions");
    loaded->region_type = gst_nn_settings_text(settings, "region-type");
    loaded->region_types = gst_nn_settings_own(
        settings, gst_nn_split_names(loaded->region_type, ','), (GDestroyNotify)g_strfreev);
    loaded->region_margin = gst_nn_settings_number(settings, "region-margin");
    loaded->region_square = gst_nn_settings_int(settings, "region-square");
    if (loaded->interval < 1)
        return nn_invalid(error, "interval %d must be at least 1, which is every frame",
                          loaded->interval);
    if (!(loaded->region_margin > -0.5 && isfinite(loaded->region_margin)))
        return nn_invalid(error, "region-margin %g must be finite, and above -0.5",
                          loaded->region_margin);
    NN_TRY(check_sampling(settings, loaded, error));
    NN_TRY(load_alignment(settings, loaded, error));
    return load_tiles(settings, loaded, error);
}
