// SPDX-License-Identifier: LGPL-2.1-or-later
/* A text detector's map of probabilities, which becomes a rotated box for each line. */
#include <stdlib.h>

#include "gst/tasks/task.h"

#define MIN_MAP_THRESHOLD 0.001
#define MAX_UNCLIP_RATIO 10
#define MAX_LINES 65536

static void add_options(gpointer element_class, GstNnSchema *schema)
{
    GParamSpec *properties[] = {
        gst_nn_double_property("text-threshold",
                               "For tasks detect-text and read-text, the minimum score of a line",
                               "0 to 1", 0.5),
        gst_nn_double_property("map-threshold",
                               "For task detect-text, the probability over which a pixel is text",
                               "0.001 to 1", 0.3),
        gst_nn_double_property("unclip-ratio",
                               "For task detect-text, how far each side of a line's box moves out, "
                               "as a multiple of its area over its perimeter",
                               "0 to 10", 1.6),
        gst_nn_int_property("max-lines", "For task detect-text, how many of the best lines to give",
                            "1 to 65536", 1000),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        gst_nn_add_property(element_class, schema, properties[i]);
}

static NnStatus load_options(GstElement *element, GstNnSettings *settings,
                             GstNnAttachSettings *loaded, NnError *error)
{
    double threshold = loaded->text_threshold = gst_nn_settings_number(settings, "text-threshold");
    double map_threshold = gst_nn_settings_number(settings, "map-threshold");
    double unclip_ratio = gst_nn_settings_number(settings, "unclip-ratio");
    int max_lines = gst_nn_settings_int(settings, "max-lines");
    if (!(threshold >= 0 && threshold <= 1))
        return nn_invalid(error, "text-threshold %g is outside 0..1", threshold);
    if (!(map_threshold >= MIN_MAP_THRESHOLD && map_threshold <= 1))
        return nn_invalid(error, "map-threshold %g is outside %g..1", map_threshold,
                          MIN_MAP_THRESHOLD);
    if (!(unclip_ratio >= 0 && unclip_ratio <= MAX_UNCLIP_RATIO))
        return nn_invalid(error, "unclip-ratio %g is outside 0..%d", unclip_ratio,
                          MAX_UNCLIP_RATIO);
    if (max_lines < 1 || max_lines > MAX_LINES)
        return nn_invalid(error, "max-lines %d is outside 1..%d", max_lines, MAX_LINES);
    loaded->detect_text = (NnTextBoxRules){.map_threshold = (float)map_threshold,
                                           .threshold = threshold,
                                           .unclip_ratio = unclip_ratio,
                                           .max_lines = max_lines};
    return NN_OK;
}

/* The tensor's height and width, or a shape of rank 0 if it is no map of one channel. */
static NnShape find_sides(const NnTensor *tensor)
{
    NnShape shape = tensor->shape;
    shape.rank -= shape.rank == 4 && shape.dims[3] == 1;
    return nn_shape_set_rank(&shape, 2) && MIN(shape.dims[0], shape.dims[1]) > 1 ? shape
                                                                                 : (NnShape){0};
}

static NnStatus check(const GstNnSpec *spec, NnError *error)
{
    const NnTensor *map = spec->tensors;
    NnShape sides = find_sides(map);
    if (!sides.rank || MAX(sides.dims[0], sides.dims[1]) > NN_MAX_SIDE ||
        (nn_type_is_integer(map->type) && !map->quant.scale))
        return nn_invalid(error,
                          "task detect-text needs a map of probabilities, [1, 1, height, width] "
                          "with sides of up to %d, "
                          "and the tensor is %s: check family and task. A batch needs nnunbatch "
                          "first, and integers need a scale",
                          NN_MAX_SIDE, nn_tensor_text(map).text);
    return NN_OK;
}

static const GstNnLabelFile *get_default_labels(void)
{
    static GstNnLabelFile *labels;
    if (g_once_init_enter(&labels)) {
        GstNnLabelFile *made = NULL;
        gst_nn_labels_from_names((const char *[]){"text", NULL}, "task detect-text", &made, NULL);
        g_once_init_leave(&labels, made);
    }
    return labels;
}

static NnStatus plan_detect_text(GstNnTaskPlan *plan, NnError *error)
{
    GstNnNaming *naming = &plan->naming;
    if (!naming->labels)
        *naming =
            (GstNnNaming){.path = get_default_labels()->source, .labels = get_default_labels()};
    return gst_nn_naming_check_count(naming, 1, &plan->spec.tensors[0].shape, error);
}

/* A map has the proportions of the picture that it is of. A recognizer's scores don't. */
static NnStatus check_proportions(const GstNnTaskInput *input, int columns, int rows,
                                  NnError *error)
{
    const GstNnPlacement *placement = &input->placement;
    double stretch = columns / placement->width / (rows / placement->height);
    if (placement->width == 1 || (stretch > 0.5 && stretch < 2))
        return NN_OK;
    return nn_invalid(error,
                      "task detect-text needs a map of the model's input of %.0fx%.0f, and the "
                      "tensor is %s: check family and task",
                      placement->width, placement->height,
                      nn_tensor_text(input->plan->spec.tensors).text);
}

static void add_line(const GstNnTaskInput *input, const NnTextBox *line,
                     const NnCoordinateMap *to_frame, GPtrArray *objects)
{
    GstNnRotatedBox box = gst_nn_rotated_box_map(
        (GstNnRotatedBox){line->center_x, line->center_y, line->width, line->height, line->angle},
        to_frame);
    const GstNnPlacement *placement = &input->placement;
    GstNnBox bounds = gst_nn_rotated_box_bounds(&box);
    GstNnBox shown = gst_nn_box_intersect(bounds, gst_nn_place_box(placement, placement->content));
    if (!gst_nn_box_round(shown, placement->frame).width)
        return;
    char digits[24];
    GstNnObject *object =
        gst_nn_object_new(gst_nn_naming_get(&input->plan->naming, 0, digits), 0, line->score);
    object->box = shown;
    object->unclipped = bounds;
    gst_nn_object_take_part(object, &gst_nn_rotated_box_kind, g_bytes_new(&box, sizeof box), NULL);
    g_ptr_array_add(objects, object);
}

static NnStatus read_map(const GstNnTaskInput *input, const void *data, GstNnDetections *detections,
                         NnError *error)
{
    const GstNnPlacement *placement = &input->placement;
    const NnTensor *tensor = input->plan->spec.tensors;
    const NnShape sides = find_sides(tensor);
    const int columns = (int)sides.dims[1], rows = (int)sides.dims[0];
    const NnScoreMap map = {
        .floats = &input->kernels->floats,
        .storage = nn_storage(tensor),
        .data = data,
        .stride = columns,
        .area = gst_nn_cells_under(placement, placement->content, 0, columns, rows)};
    NN_TRY(check_proportions(input, columns, rows, error));
    detections->to_picture = gst_nn_placement_to_grid(placement, columns, rows);
    if (!map.area.width)
        return NN_OK;
    NnTextBoxes found = {0};
    NnStatus status = nn_find_text_boxes(input->kernels, &map, &input->plan->settings->detect_text,
                                         &found, error);
    const NnCoordinateMap to_frame = gst_nn_map_invert(detections->to_picture);
    for (size_t i = 0; i < found.count; i++)
        add_line(input, &found.boxes[i], &to_frame, detections->results->objects);
    free(found.boxes);
    return status;
}

const GstNnTask gst_nn_detect_text_task = {
    .makes_objects = TRUE,
    .has_classes = TRUE,
    .takes_tiles = TRUE,
    .has_reading_order = TRUE,
    .add_options = add_options,
    .load_options = load_options,
    .check = check,
    .plan = plan_detect_text,
    .read = read_map,
};
