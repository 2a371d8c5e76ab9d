// SPDX-License-Identifier: LGPL-2.1-or-later
/* A map of the picture: each cell's scores, its class, or one number for whether it is foreground.
 * It stays at the model's size. */
#include <math.h>

#include "gst/base/transform/workers.h"
#include "gst/tasks/task.h"
#include "nn/decode/checks.h"
#include "nn/loops/storage.h"

/* Each costs a pass over its part of the frame, wherever it is drawn or written. */
#define MAX_SEGMENTS 1024

typedef struct {
    NnTensor tensor; /* With three axes. */
    int class_axis, n_channels, columns, rows;
    const void *data;
    GstNnNaming naming; /* Fitted to its channels. */
} Segmentation;

static void add_options(gpointer element_class, GstNnSchema *schema)
{
    gst_nn_add_property(
        element_class, schema,
        gst_nn_follows_stream(gst_nn_double_property(
            "mask-threshold",
            "For task segment, the value over which a map of one channel is foreground; if unset, "
            "the first map shows whether it holds probabilities, logits or classes",
            "0.5 for probabilities, 0 for logits", 0.5)));
}

static NnStatus load_options(GstElement *element, GstNnSettings *settings,
                             GstNnAttachSettings *loaded, NnError *error)
{
    double threshold = gst_nn_settings_number(settings, "mask-threshold");
    if (!(fabs(threshold) <= G_MAXFLOAT))
        return nn_invalid(error, "mask-threshold %g must be a finite number", threshold);
    loaded->segment.mask_threshold =
        gst_nn_settings_is_set(settings, "mask-threshold") ? threshold : NAN;
    return NN_OK;
}

static NnStatus check(const GstNnSpec *spec, NnError *error)
{
    NnShape shape = spec->tensors[0].shape;
    if (shape.rank < 2 || !nn_shape_set_rank(&shape, 3))
        return nn_invalid(
            error,
            "the tensor is %s, and for task segment must be [1, classes, height, "
            "width], [1, height, width, classes] or [1, height, width]; a batch needs "
            "nnunbatch first",
            nn_tensor_text(&spec->tensors[0]).text);
    return NN_OK;
}

/* Without a layout, the classes are on the axis that leaves a map shaped most like the picture. */
static NnStatus describe_map(const GstNnTaskInput *input, Segmentation *map, NnError *error)
{
    *map = (Segmentation){.tensor = input->plan->spec.tensors[0], .naming = input->plan->naming};
    nn_shape_set_rank(&map->tensor.shape, 3);
    const int64_t *dims = map->tensor.shape.dims;
    double aspect = input->placement.width / input->placement.height;
    double first = fabs(log((double)dims[2] / (double)dims[1] / aspect));
    double last = fabs(log((double)dims[1] / (double)dims[0] / aspect));
    NnLayout layout = map->tensor.layout;
    if (!layout && (dims[0] == 1 || dims[2] == 1))
        layout = dims[0] == 1 ? NN_NCHW : NN_NHWC;
    if (!layout && first == last)
        return nn_invalid(error,
                          "the tensor is %s, whose classes may be first or last: say which with a "
                          "caps filter, such as other/tensors,layout=nchw",
                          nn_tensor_text(&input->plan->spec.tensors[0]).text);
    bool is_planar = layout ? layout == NN_NCHW : first < last;
    map->tensor.layout = NN_LAYOUT_UNKNOWN;
    map->class_axis = is_planar ? 0 : 2;
    map->n_channels = (int)dims[map->class_axis];
    map->rows = (int)dims[is_planar ? 1 : 0];
    map->columns = (int)dims[is_planar ? 2 : 1];
    return NN_OK;
}

static NnStatus find_best_classes(const GstNnTaskInput *input, const Segmentation *map,
                                  uint16_t *classes, NnError *error)
{
    const NnOp *argmax = NULL;
    NnValue attrs[NN_MAX_ATTRS];
    NN_TRY(nn_op_find("argmax", &argmax, error));
    nn_op_default_attrs(argmax, attrs);
    attrs[nn_op_attr_index(argmax, "axis")] = (NnValue){.is_set = true, .number = map->class_axis};
    NnOperands operands = {.n_inputs = 1, .inputs = {map->tensor}, .request.type = NN_UINT16};
    NnBuffers buffers = {.inputs = {map->data}, .outputs = {classes}};
    NnPlan *plan = NULL;
    GstNnWorkers *workers = NULL;
    NnStatus status = nn_plan_new(argmax, attrs, &operands, input->kernels, &plan, error);
    status = status == NN_OK ? gst_nn_workers_new(1, &workers, error) : status;
    status = status == NN_OK ? nn_plan_begin(plan, &buffers, error) : status;
    status = status == NN_OK ? gst_nn_workers_run_plan(workers, plan, &buffers, error) : status;
    gst_nn_workers_free(workers);
    nn_plan_free(plan);
    return status;
}

static void copy_classes(const GstNnTaskInput *input, const Segmentation *map, uint16_t *classes)
{
    NnStorage storage = nn_storage(&map->tensor);
    size_t count = (size_t)map->columns * map->rows;
    for (size_t at = 0; at < count; at += NN_BLOCK) {
        float values[NN_BLOCK];
        size_t n = MIN(NN_BLOCK, count - at);
        nn_load(&input->kernels->floats, &storage, map->data, at, n, values);
        for (size_t i = 0; i < n; i++)
            classes[at + i] =
                values[i] >= 0 && values[i] < NN_NO_CLASS ? (uint16_t)values[i] : NN_NO_CLASS;
    }
}

/* The cells that a class is in. It starts zeroed. */
typedef struct {
    int left, top, right, bottom;
} Extent;

static void extend(Extent *extent, int left, int right, int y)
{
    if (!extent->right)
        *extent = (Extent){.left = left, .top = y};
    extent->left = MIN(extent->left, left);
    extent->right = MAX(extent->right, right);
    extent->bottom = y + 1;
}

static NnStatus add_segment(const GstNnTaskInput *input, const GstNnNaming *naming, NnMask mask,
                            GBytes *cells, Extent extent, GstNnDetections *detections,
                            NnError *error)
{
    const GstNnPlacement *placement = &input->placement;
    if (!extent.right ||
        !gst_nn_selection_has(input->plan->settings->selection, naming, mask.class))
        return NN_OK;
    /* A negative offset leaves the background without a label on purpose. */
    if (mask.class)
        NN_TRY(gst_nn_naming_check_class(naming, mask.class, error));
    /* Interpolation reaches half a cell further. */
    double margin = mask.logits ? 0.5 : 0;
    GstNnBox box = {extent.left - margin, extent.top - margin,
                    extent.right - extent.left + 2 * margin,
                    extent.bottom - extent.top + 2 * margin};
    NnCoordinateMap to_picture = {.xx = placement->width / mask.width,
                                  .yy = placement->height / mask.height};
    box = gst_nn_place_box(placement, gst_nn_box_map(box, &to_picture));
    mask.to_cells = gst_nn_placement_to_grid(placement, mask.width, mask.height);
    /* A pixel whose centre is on a cell's edge may fall to either side. */
    GstNnBox wider = {box.x - 1e-3, box.y - 1e-3, box.width + 2e-3, box.height + 2e-3};
    mask.bounds = gst_nn_box_round(wider, placement->frame);
    if (!mask.bounds.width)
        return NN_OK;
    char digits[24];
    GstNnObject *segment =
        gst_nn_object_new(gst_nn_naming_get(naming, mask.class, digits), mask.class, NAN);
    segment->box = box;
    gst_nn_object_take_part(segment, &gst_nn_mask_kind,
                            gst_nn_mask_new(&(GstNnMaskLayer){mask, cells}, 1), NULL);
    g_ptr_array_add(detections->results->segments, segment);
    return NN_OK;
}

static NnStatus read_classes(const GstNnTaskInput *input, const Segmentation *map, NnRect content,
                             GstNnDetections *detections, NnError *error)
{
    size_t size = sizeof(uint16_t) * map->columns * map->rows;
    uint16_t *classes = g_malloc(size);
    g_autoptr(GBytes) cells = g_bytes_new_take(classes, size);
    if (map->n_channels > 1)
        NN_TRY(find_best_classes(input, map, classes, error));
    else
        copy_classes(input, map, classes);

    g_autoptr(GArray) extents = g_array_new(FALSE, TRUE, sizeof(Extent));
    for (int y = content.y; y < content.y + content.height; y++) {
        const uint16_t *row = classes + (size_t)y * map->columns;
        for (int x = content.x, end = x; x < content.x + content.width; x = end) {
            while (end < content.x + content.width && row[end] == row[x])
                end++;
            if (row[x] == NN_NO_CLASS)
                continue;
            if (row[x] >= extents->len)
                g_array_set_size(extents, row[x] + 1);
            extend(&g_array_index(extents, Extent, row[x]), x, end, y);
        }
    }
    guint count = 0;
    for (guint i = 0; i < extents->len; i++)
        count += g_array_index(extents, Extent, i).right > 0;
    if (count > MAX_SEGMENTS)
        return nn_fail(error, NN_TOO_LARGE,
                       "for task segment the map holds %u different classes, over the limit of %d",
                       count, MAX_SEGMENTS);
    for (guint i = 0; i < extents->len; i++)
        NN_TRY(add_segment(
            input, &map->naming,
            (NnMask){.classes = classes, .class = i, .width = map->columns, .height = map->rows},
            cells, g_array_index(extents, Extent, i), detections, error));
    return NN_OK;
}

/* The foreground is class 1, as it would be in a map of two classes. */
static NnStatus read_foreground(const GstNnTaskInput *input, const Segmentation *map,
                                NnRect content, float threshold, GstNnDetections *detections,
                                NnError *error)
{
    const NnPrecision *floats = &input->kernels->floats;
    size_t count = (size_t)map->columns * map->rows;
    float *values = g_new(float, count);
    g_autoptr(GBytes) cells = g_bytes_new_take(values, count * sizeof(float));
    NnStorage storage = nn_storage(&map->tensor);
    nn_load(floats, &storage, map->data, 0, count, values);
    floats->math.binary[NN_BINARY_sub](values, &threshold, true, values, count);

    Extent extent = {0};
    for (int y = content.y; y < content.y + content.height; y++) {
        const float *row = values + (size_t)y * map->columns;
        int left = content.x, right = content.x + content.width;
        while (left < right && !(row[left] > 0))
            left++;
        while (left < right && !(row[right - 1] > 0))
            right--;
        if (left < right)
            extend(&extent, left, right, y);
    }
    detections->describes_picture = TRUE;
    return add_segment(
        input, &map->naming,
        (NnMask){.logits = values, .class = 1, .width = map->columns, .height = map->rows}, cells,
        extent, detections, error);
}

typedef struct {
    double min, max;
    bool has_fractions;
} ValueRange;

static ValueRange measure(const GstNnTaskInput *input, const Segmentation *map,
                          bool seeks_fractions)
{
    const NnPrecision *floats = &input->kernels->floats;
    NnStorage storage = nn_storage(&map->tensor);
    size_t count = (size_t)map->columns * map->rows;
    ValueRange range = {INFINITY, -INFINITY};
    for (size_t at = 0; at < count; at += NN_BLOCK) {
        float block[NN_BLOCK];
        size_t n = MIN(NN_BLOCK, count - at);
        const float *values = nn_read(floats, &storage, map->data, at, n, block);
        range.min = fmin(range.min, floats->math.reduce[NN_REDUCER_min](values, n));
        range.max = fmax(range.max, floats->math.reduce[NN_REDUCER_max](values, n));
        for (size_t i = 0; i < n && seeks_fractions && !range.has_fractions; i++)
            range.has_fractions = fabsf(values[i] - rintf(values[i])) > 0;
    }
    return range;
}

/* A map of only zeros and ones decides nothing, since every reading agrees on its foreground. */
static NnStatus settle_content(const GstNnTaskInput *input, const Segmentation *map, NnError *error)
{
    GstNnMapContent *content = &input->verdicts->map;
    if (*content == GST_NN_MAP_OF_LOGITS)
        return NN_OK;
    ValueRange range = measure(input, map, *content != GST_NN_MAP_OF_PROBABILITIES);
    bool is_negative = range.min<-NN_SCORE_MARGIN, is_over_one = range.max> 1 + NN_SCORE_MARGIN;
    bool names_many = map->naming.labels && map->naming.labels->names->len > 2;
    if (*content == GST_NN_MAP_UNDECIDED)
        *content = is_negative                 ? GST_NN_MAP_OF_LOGITS
                   : range.has_fractions       ? GST_NN_MAP_OF_PROBABILITIES
                   : is_over_one || names_many ? GST_NN_MAP_OF_CLASSES
                                               : GST_NN_MAP_UNDECIDED;
    if (*content == GST_NN_MAP_OF_PROBABILITIES && (is_negative || is_over_one))
        return nn_invalid(error,
                          "the map holds values from %g to %g, which can't be probabilities: set "
                          "mask-threshold, to 0 if they are logits",
                          range.min, range.max);
    if (*content == GST_NN_MAP_OF_CLASSES && range.has_fractions)
        return nn_invalid(error,
                          "the map held the numbers of classes, and now holds fractions: set "
                          "mask-threshold, to 0 for logits or 0.5 for probabilities");
    return NN_OK;
}

/* Where a map is foreground over, or NaN for one of classes. */
static NnStatus find_threshold(const GstNnTaskInput *input, const Segmentation *map,
                               float *threshold, NnError *error)
{
    const NnTensor *tensor = &map->tensor;
    bool has_plain_integers =
        nn_type_is_integer(tensor->type) && (!tensor->quant.scale || tensor->quant.scale == 1);
    if (map->n_channels > 1 || has_plain_integers) {
        *threshold = NAN;
        return NN_OK;
    }
    *threshold = (float)input->plan->settings->segment.mask_threshold;
    if (!isnan(*threshold))
        return NN_OK;
    NN_TRY(settle_content(input, map, error));
    if (input->verdicts->map != GST_NN_MAP_OF_CLASSES)
        *threshold = input->verdicts->map == GST_NN_MAP_OF_LOGITS ? 0 : 0.5F;
    return NN_OK;
}

/* Only the picture's shape shows which axis has the classes, so the labels are fitted here. */
static NnStatus read_segments(const GstNnTaskInput *input, const void *data,
                              GstNnDetections *detections, NnError *error)
{
    Segmentation map;
    float threshold = NAN;
    NN_TRY(describe_map(input, &map, error));
    map.data = data;
    NN_TRY(find_threshold(input, &map, &threshold, error));
    /* A lone label is the foreground's. */
    if (map.n_channels == 1 && map.naming.labels && map.naming.labels->names->len == 1 &&
        !map.naming.has_offset)
        map.naming.offset = -1;
    size_t n_classes = map.n_channels > 1 ? (size_t)map.n_channels : isnan(threshold) ? 0 : 2;
    NN_TRY(
        gst_nn_naming_fit_map(&map.naming, n_classes, &input->plan->spec.tensors[0].shape, error));
    NnRect content =
        gst_nn_cells_under(&input->placement, input->placement.content, 0, map.columns, map.rows);
    return isnan(threshold) ? read_classes(input, &map, content, detections, error)
                            : read_foreground(input, &map, content, threshold, detections, error);
}

const GstNnTask gst_nn_segment_task = {
    .makes_objects = TRUE,
    .has_classes = TRUE,
    .takes_tiles = TRUE,
    .add_options = add_options,
    .load_options = load_options,
    .check = check,
    .read = read_segments,
};
