// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/elements/convert/views.h"

#include <math.h>

#include "nn/image/align.h"
#include "nn/image/border.h"

/* PP-OCR turns a line that is this many times as high as wide. */
#define TALL_LINE 1.5

NnRect gst_nn_tile_at(const GstNnViewSettings *settings, NnRect whole, NnDirection direction,
                      int index)
{
    NnTurn turn = nn_direction_turn(direction);
    NnRect upright = turn.transpose ? nn_rect_transposed(whole) : whole, tile;
    nn_tile_span(upright.width, settings->tile_columns, settings->tile_overlap,
                 index % settings->tile_columns, &tile.x, &tile.width);
    nn_tile_span(upright.height, settings->tile_rows, settings->tile_overlap,
                 index / settings->tile_columns, &tile.y, &tile.height);
    tile = turn.transpose ? nn_rect_transposed(tile) : tile;
    tile.x = whole.x + (turn.flip_x ? whole.width - tile.x - tile.width : tile.x);
    tile.y = whole.y + (turn.flip_y ? whole.height - tile.y - tile.height : tile.y);
    return tile;
}

NnRect gst_nn_inside_content(const GstNnConvertSettings *settings, NnSize shown, NnSides limits)
{
    if (!limits.width && !limits.height && nn_recipe_has_size(&settings->recipe))
        limits = nn_recipe_size(&settings->recipe, shown);
    return nn_fit_inside(&settings->recipe.fit, shown, limits.width, limits.height);
}

static NnRect place(const GstNnViewRules *rules, NnSize shown)
{
    const GstNnConvertSettings *settings = rules->settings;
    const NnFit *fit = &settings->recipe.fit;
    const NnSides tensor = rules->tensor;
    if (settings->fits_text_line)
        return (NnRect){
            .width = (int)CLAMP(ceil(tensor.height * shown.width / shown.height), 1, tensor.width),
            .height = tensor.height};
    if (!settings->places_by_fit)
        return nn_recipe_place(&settings->recipe, shown, tensor);
    /* The picture isn't enlarged into the padding that size-multiple adds. */
    NnRect content = gst_nn_inside_content(settings, shown, settings->size);
    if (fit->mode != NN_FIT_INSIDE ||
        NN_ROUND_UP(content.width, settings->size_multiple) != tensor.width ||
        NN_ROUND_UP(content.height, settings->size_multiple) != tensor.height)
        return nn_fit_place(fit, shown, tensor.width, tensor.height);
    if (fit->pad_align != NN_ALIGN_TOP_LEFT) {
        content.x = (tensor.width - content.width) / 2;
        content.y = (tensor.height - content.height) / 2;
    }
    return content;
}

/* MediaPipe's letterbox isn't rounded to whole pixels of the tensor. */
static void unround_letterbox(const GstNnViewRules *rules, NnSize shown, NnView *view)
{
    const NnSides tensor = rules->tensor;
    double scale = MIN(tensor.width / shown.width, tensor.height / shown.height);
    NnCoordinateMap to_rounded = {.xx = view->placed.width / (scale * shown.width),
                                  .yy = view->placed.height / (scale * shown.height)};
    to_rounded.x0 = view->placed.x + (view->placed.width - to_rounded.xx * tensor.width) / 2;
    to_rounded.y0 = view->placed.y + (view->placed.height - to_rounded.yy * tensor.height) / 2;
    view->map = gst_nn_map_compose(to_rounded, nn_view_to_frame(view));
    view->is_warped = TRUE;
    /* Results are clipped to the content, so that takes in each pixel which shows any picture. */
    int left = (int)((tensor.width - scale * shown.width) / 2 + 1e-6),
        top = (int)((tensor.height - scale * shown.height) / 2 + 1e-6);
    view->placed = (NnRect){left, top, tensor.width - 2 * left, tensor.height - 2 * top};
}

static NnView upright_view(const GstNnViewRules *rules, NnRect source)
{
    const NnFit *fit = &rules->settings->recipe.fit;
    NnSize shown = nn_shown_size(source, rules->direction, rules->pixel_aspect);
    NnView view = {.source = source, .direction = rules->direction, .placed = place(rules, shown)};
    if (rules->settings->views.samples_corners && fit->mode == NN_FIT_LETTERBOX &&
        fit->pad_align != NN_ALIGN_TOP_LEFT && !fit->never_enlarges)
        unround_letterbox(rules, shown, &view);
    return view;
}

static NnSize add_margin(const GstNnViewRules *rules, double width, double height)
{
    const GstNnViewSettings *settings = &rules->settings->views;
    double growth = 1 + 2 * settings->region_margin;
    NnSize size = {width * growth, height * growth};
    if (settings->region_square) {
        size.height = MAX(size.height, size.width * rules->pixel_aspect);
        size.width = size.height / rules->pixel_aspect;
    }
    return size;
}

/* Each view_ function returns FALSE if the object is to be skipped. */

static gboolean view_box(const GstNnViewRules *rules, NnRect box, NnRect bounds, NnView *view)
{
    if (!nn_clip(bounds, box.x, box.y, (double)box.x + box.width, (double)box.y + box.height).width)
        return FALSE;
    NnSize size = add_margin(rules, box.width, box.height);
    double x = floor(box.x + (box.width - size.width) / 2 + 0.5);
    double y = floor(box.y + (box.height - size.height) / 2 + 0.5);
    double width = MAX(rint(size.width), 1), height = MAX(rint(size.height), 1);
    NnRect source = nn_clip(bounds, x, y, x + width, y + height);
    if (rules->settings->replicates_border && source.width &&
        (source.width < width || source.height < height) &&
        MAX(width, height) < NN_MAX_PLACED_SIDE) {
        /* Only a warped view can reach past the frame. */
        NnView whole = upright_view(rules, (NnRect){(int)x, (int)y, (int)width, (int)height});
        *view = (NnView){.source = bounds,
                         .placed = whole.placed,
                         .is_warped = TRUE,
                         .map = nn_view_to_frame(&whole)};
        return TRUE;
    }
    if (source.width)
        *view = upright_view(rules, source);
    return source.width > 0;
}

/* The box is taken to the upright picture, in square pixels, so that a mirrored frame gives letters
 * that aren't. A tall one holds a line that runs downwards, or is a wide one with its sides
 * exchanged. */
static void view_text_line(const GstNnViewRules *rules, GstNnRotatedBox box, NnView *view)
{
    const NnCoordinateMap to_picture =
        gst_nn_map_compose((NnCoordinateMap){.xx = rules->pixel_aspect, .yy = 1},
                           gst_nn_map_of_direction(rules->direction, 0, 0));
    box = gst_nn_rotated_box_map(box, &to_picture);
    NnSize size = {box.width, box.height};
    if (box.height >= TALL_LINE * box.width) {
        size = (NnSize){box.height, box.width};
        box.angle += box.angle > G_PI_4 ? -G_PI_2 : G_PI_2;
    }
    view->placed = place(rules, size);
    view->map =
        gst_nn_map_compose(nn_align_box(box.center_x, box.center_y, size, box.angle, view->placed),
                           gst_nn_map_invert(to_picture));
}

static gboolean view_rotated_box(const GstNnViewRules *rules, const GstNnRotatedBox *box,
                                 NnRect bounds, NnView *view)
{
    NnSize size = add_margin(rules, box->width, box->height);
    if (!(size.width > 0 && size.height > 0 && isfinite(size.width * size.height)))
        return FALSE;
    *view =
        (NnView){.source = bounds,
                 .is_warped = TRUE,
                 .placed = place(rules, (NnSize){size.width * rules->pixel_aspect, size.height})};
    if (rules->settings->fits_text_line)
        view_text_line(
            rules,
            (GstNnRotatedBox){box->center_x, box->center_y, size.width, size.height, box->angle},
            view);
    else
        view->map = nn_align_box(box->center_x, box->center_y, size, box->angle, view->placed);
    return nn_map_is_finite(&view->map);
}

/* Returns align-model's keypoints, or else those of the first model that gave enough. NULL if there
 * are too few. */
static const float *find_keypoints(const GstNnViewSettings *settings, const GstNnObject *object,
                                   size_t needed)
{
    for (const GstNnPart *part = object->parts; part < object->parts + object->n_parts; part++) {
        gsize n_values = 0;
        const float *values =
            gst_nn_floats(part->kind == &gst_nn_keypoints_kind ? part->value : NULL, &n_values);
        if (n_values / 3 >= needed &&
            (!settings->n_axis_keypoints || n_values / 3 == settings->n_axis_keypoints) &&
            (!settings->align_model || g_strcmp0(part->model, settings->align_model) == 0))
            return values;
    }
    return NULL;
}

static gboolean view_keypoints(const GstNnViewRules *rules, const GstNnObject *object,
                               NnRect bounds, NnView *view)
{
    const GstNnViewSettings *settings = &rules->settings->views;
    const float *values = find_keypoints(settings, object, settings->n_align_points);
    if (!values)
        return FALSE;
    /* Three zeros stand for a keypoint that was NaN. */
    for (size_t i = 0; i < 3 * settings->n_align_points; i += 3)
        if (!values[i] && !values[i + 1] && !values[i + 2])
            return FALSE;
    double *points = g_new(double, 2 * settings->n_align_points);
    for (size_t i = 0; i < 2 * settings->n_align_points; i++)
        points[i] = values[i / 2 * 3 + i % 2];
    *view = (NnView){.source = bounds,
                     .is_warped = TRUE,
                     .placed = {0, 0, rules->tensor.width, rules->tensor.height}};
    gboolean fits = nn_align_points(points, settings->align_points, settings->n_align_points,
                                    rules->pixel_aspect, &view->map);
    g_free(points);
    return fits;
}

/* MediaPipe's crop: the object's box, turned about its centre. Without the keypoints it stays as
 * the frame is shown. */
static GstNnRotatedBox crop_by_axis(const GstNnViewRules *rules, const GstNnObject *object,
                                    NnRect bounds)
{
    static const double upright[] = {
        [NN_ROTATE_RIGHT] = -G_PI_2, [NN_ROTATE_180] = G_PI, [NN_ROTATE_LEFT] = G_PI_2};
    const GstNnViewSettings *settings = &rules->settings->views;
    const GstNnBox whole = gst_nn_object_get_unclipped_box(object, bounds), *box = &whole;
    const float *values =
        find_keypoints(settings, object, MAX(settings->axis_from, settings->axis_to) + 1);
    const double aspect = rules->pixel_aspect;
    double angle = (size_t)rules->direction < G_N_ELEMENTS(upright) ? upright[rules->direction] : 0;
    if (values) {
        const float *from = values + 3 * settings->axis_from, *to = values + 3 * settings->axis_to;
        angle = atan2((double)to[1] - from[1], ((double)to[0] - from[0]) * aspect) -
                settings->axis_angle;
    }
    double shift = settings->region_shift * box->height;
    NnSize size = add_margin(rules, box->width, box->height);
    return (GstNnRotatedBox){.center_x = (box->x + box->width / 2) * aspect - shift * sin(angle),
                             .center_y = box->y + box->height / 2 + shift * cos(angle),
                             .width = size.width * aspect,
                             .height = size.height,
                             .angle = angle};
}

/* A crop has its margin already, and is in square pixels. */
static gboolean view_crop(const GstNnViewRules *rules, const GstNnRotatedBox *crop, NnRect bounds,
                          NnView *view)
{
    NnSize size = {crop->width, crop->height};
    if (!(size.width > 0 && size.height > 0 && isfinite(size.width * size.height)))
        return FALSE;
    *view = (NnView){.source = bounds, .is_warped = TRUE, .placed = place(rules, size)};
    view->map = gst_nn_map_compose(
        nn_align_box(crop->center_x, crop->center_y, size, crop->angle, view->placed),
        (NnCoordinateMap){.xx = 1 / rules->pixel_aspect, .yy = 1});
    return nn_map_is_finite(&view->map) &&
           nn_warped_view_meets_frame(view, rules->tensor.width, rules->tensor.height);
}

static gboolean view_object(const GstNnViewRules *rules, const GstNnObject *object, NnRect bounds,
                            NnView *view)
{
    GstNnRegionAlign align = rules->settings->views.region_align;
    const GstNnRotatedBox *rotated = gst_nn_object_get(object, &gst_nn_rotated_box_kind);
    if (align == GST_NN_ALIGN_NONE || (align == GST_NN_ALIGN_ANGLE && !rotated))
        return view_box(rules, gst_nn_box_to_pixels(object->box), bounds, view);
    if (align == GST_NN_ALIGN_AXIS) {
        GstNnRotatedBox crop = crop_by_axis(rules, object, bounds);
        return view_crop(rules, &crop, bounds, view);
    }
    return (align == GST_NN_ALIGN_KEYPOINTS ? view_keypoints(rules, object, bounds, view)
                                            : view_rotated_box(rules, rotated, bounds, view)) &&
           nn_warped_view_meets_frame(view, rules->tensor.width, rules->tensor.height);
}

GArray *gst_nn_list_subjects(const GstNnViewSettings *settings, const GstNnAttachment *attachment)
{
    const GPtrArray *objects = attachment->results->objects;
    /* A label may hold commas itself. */
    const char *const whole[] = {settings->region_type, NULL};
    const char *const *types = (const char *const *)settings->region_types;
    for (guint i = 0; whole[0] && i < objects->len; i++)
        if (g_str_equal(whole[0], ((const GstNnObject *)objects->pdata[i])->class.label))
            types = whole;
    GArray *subjects = g_array_new(FALSE, FALSE, sizeof(GstNnSubject));
    g_array_set_clear_func(subjects, gst_nn_subject_clear);
    for (guint i = 0; i < objects->len; i++) {
        GstNnObject *object = objects->pdata[i];
        if (whole[0] && !g_strv_contains(types, object->class.label))
            continue;
        GstNnSubject subject =
            gst_nn_subject_of(gst_nn_object_ref(object),
                              g_array_index(attachment->exports, GstNnExport, i).region_id);
        g_array_append_val(subjects, subject);
    }
    return subjects;
}

static void turn_upside_down(GstNnFrameView *line)
{
    const NnRect placed = line->view.placed;
    const NnCoordinateMap half_turn = {
        .xx = -1, .yy = -1, .x0 = 2 * placed.x + placed.width, .y0 = 2 * placed.y + placed.height};
    line->view.map = gst_nn_map_compose(half_turn, line->view.map);
    line->region.is_turned = TRUE;
}

static void list_regions(const GstNnViewRules *rules, const GArray *subjects, NnRect shown,
                         GArray *views)
{
    for (guint i = 0; i < subjects->len; i++) {
        const GstNnSubject *subject = &g_array_index(subjects, GstNnSubject, i);
        GstNnFrameView view = {.region = subject->region};
        if (subject->region.is_followed ? !view_crop(rules, &subject->crop, shown, &view.view)
                                        : !view_object(rules, subject->object, shown, &view.view))
            continue;
        g_array_append_val(views, view);
        if (rules->settings->turns_lines && view.view.is_warped) {
            turn_upside_down(&view);
            g_array_append_val(views, view);
        }
    }
}

void gst_nn_list_views(const GstNnViewRules *rules, const GArray *subjects, NnRect shown,
                       GArray *views)
{
    const GstNnViewSettings *settings = &rules->settings->views;
    g_array_set_size(views, 0);
    if (settings->regions) {
        list_regions(rules, subjects, shown, views);
        return;
    }
    for (int i = 0; i < MAX(settings->tile_columns * settings->tile_rows, 1); i++) {
        GstNnFrameView view = {
            .view = upright_view(rules, settings->tile_columns
                                            ? gst_nn_tile_at(settings, shown, rules->direction, i)
                                            : shown)};
        g_array_append_val(views, view);
    }
}

NnView gst_nn_sampled_view(const GstNnViewRules *rules, const GArray *views, guint index)
{
    NnView view = g_array_index(views, GstNnFrameView, index).view;
    view.replicates_border = rules->settings->replicates_border;
    if (!rules->settings->views.samples_corners)
        return view;
    /* A tensor pixel's corner gives the frame's pixel whose corner it falls on: the upper left
     * one, as the frame is shown. As in MediaPipe, the geometry meta leaves this shift out. */
    NnTurn turn = nn_direction_turn(rules->direction);
    view.map = nn_view_to_frame(&view);
    view.map.x0 += ((turn.flip_x ? -1 : 1) - view.map.xx - view.map.xy) / 2;
    view.map.y0 += ((turn.flip_y ? -1 : 1) - view.map.yx - view.map.yy) / 2;
    view.is_warped = TRUE;
    /* The picture's edge blends into the padding, wherever it falls. */
    if (!rules->settings->views.regions && !view.replicates_border)
        view.placed = (NnRect){0, 0, rules->tensor.width, rules->tensor.height};
    return view;
}

GstNnGeometry gst_nn_describe_view(const GstNnViewRules *rules, const GArray *views, guint index,
                                   NnSides frame)
{
    const GstNnFrameView *chosen = &g_array_index(views, GstNnFrameView, index);
    const GstNnViewSettings *settings = &rules->settings->views;
    NnCoordinateMap map = nn_view_to_frame(&chosen->view);
    NnRect content = nn_view_content(&chosen->view, rules->tensor.width, rules->tensor.height);
    return (GstNnGeometry){
        .xx = map.xx,
        .yx = map.yx,
        .xy = map.xy,
        .yy = map.yy,
        .x0 = map.x0,
        .y0 = map.y0,
        .tensor_width = rules->tensor.width,
        .tensor_height = rules->tensor.height,
        .frame_width = frame.width,
        .frame_height = frame.height,
        .content_x = content.x,
        .content_y = content.y,
        .content_width = content.width,
        .content_height = content.height,
        .region_id = chosen->region.id,
        .region_index = settings->regions ? (gint)index : 0,
        .region_count = settings->regions ? (gint)views->len : 0,
        .tile_index = settings->tile_columns ? (gint)index : 0,
        .tile_count = settings->tile_columns ? (gint)views->len : 0,
    };
}
