// SPDX-License-Identifier: LGPL-2.1-or-later
/* The parts of an object: all that is known of it beyond its class and its upright box.
 *
 * To add a kind, write its row in a file of parts/, and list it in parts/kinds.c. */
#pragma once

#include "gst/nn/results.h"
#include "gst/nn/results/mask.h"

typedef struct GstNnPartKind GstNnPartKind;

typedef struct {
    const GstNnPartKind *kind;
    GBytes *value;    /* Immutable. Each kind says what it holds. */
    char *model;      /* A GRefString: who gave it. NULL if it was imported from another meta. */
    GstClockTime lag; /* How long before this frame it was where it is now. */
} GstNnPart;

/* What parts are drawn with. The painter knows the object, and so its colour. */
typedef struct GstNnPainter GstNnPainter;
struct GstNnPainter {
    void (*mask)(GstNnPainter *painter, const GstNnMask *mask);
    void (*polygon)(GstNnPainter *painter, const GstNnPoint *corners, gsize n_corners);
    void (*keypoints)(GstNnPainter *painter, const float *triples, gsize n_keypoints);
    void (*caption)(GstNnPainter *painter, const GstNnClass *class);
};

typedef struct GstNnJsonWriter GstNnJsonWriter;
typedef struct GstNnAnalyticsWriter GstNnAnalyticsWriter;
typedef struct cJSON cJSON;

/* What a new part does to one of its kind that the object has already. */
typedef enum {
    GST_NN_PART_REPLACES,   /* The old one goes. */
    GST_NN_PART_SUPERSEDES, /* The old one stays, as an earlier model's. */
    GST_NN_PART_ACCUMULATES /* Both count. */
} GstNnPartSuccession;

/* A kind of part. Only `print` and `describe` are required. */
struct GstNnPartKind {
    GstNnPartSuccession succession;
    /* It stays true of a tracked object until its model next looks at that object. */
    gboolean stays_with_track;

    /* Returns the value taken through a map, or NULL if none of it is left within `visible`. */
    GBytes *(*move)(GBytes *value, const NnCoordinateMap *map, NnRect visible);
    /* Returns one value for what two tiles have found of the same thing. */
    GBytes *(*join)(GBytes *value, GBytes *other);
    /* Adds its keys to the object's JSON. */
    void (*print)(const GstNnPart *part, GstNnJsonWriter *writer, cJSON *object);
    /* Adds its fields to a region's parameter, or to a message. */
    void (*describe)(const GstNnPart *part, GstStructure *structure);
    void (*export_analytics)(const GstNnPart *part, GstNnAnalyticsWriter *writer);
    void (*draw)(const GstNnPart *part, GstNnPainter *painter);
};

/* Every kind, in the order of the JSON's keys, and then NULL. */
extern const GstNnPartKind *const gst_nn_part_kinds[];

/* The value is a GstNnTrackInfo. */
extern const GstNnPartKind gst_nn_track_kind;
typedef struct {
    gint64 number;
    GstClockTime first_seen, last_seen; /* Running times. */
} GstNnTrackInfo;

/* The value is a GstNnRotatedBox. */
extern const GstNnPartKind gst_nn_rotated_box_kind;

/* The value is finite floats: x, y and a score for each keypoint. */
extern const GstNnPartKind gst_nn_keypoints_kind;
/* Returns such a value. A keypoint that isn't finite once mapped becomes three zeros. */
GBytes *gst_nn_keypoints_new(const float *values, gsize n_values, const NnCoordinateMap *map);

/* The value is an array of GstNnClass, best first. */
extern const GstNnPartKind gst_nn_classes_kind;
/* Returns such a value, with copies of the labels. */
GBytes *gst_nn_classes_new(const GstNnClass *classes, gsize count);

/* The value is a GstNnText. */
extern const GstNnPartKind gst_nn_text_kind;
typedef struct {
    GstNnClass reading; /* Its label is the text. */
    gboolean is_cut;    /* The line reached the frame's edge, so some of it may be missing. */
} GstNnText;
/* Returns such a value, with a copy of the text. */
GBytes *gst_nn_text_new(const char *text, double score, gboolean is_cut);

/* The value is finite floats. */
extern const GstNnPartKind gst_nn_embedding_kind;

/* The value is a GstNnMask. */
extern const GstNnPartKind gst_nn_mask_kind;

/* The value is a zone's name, with its NUL. */
extern const GstNnPartKind gst_nn_zone_kind;

/* The value is a GstNnFigure. Only a frame has such parts. */
extern const GstNnPartKind gst_nn_figure_kind;
typedef struct {
    const char *name, *caption;
    const GstNnPoint *points; /* A polygon, or a line with its `in` side on the right hand. */
    gsize n_points;
} GstNnFigure;
/* Returns such a value, with a copy of the figure that has been taken through a map. */
GBytes *gst_nn_figure_new(const GstNnFigure *figure, const NnCoordinateMap *map);

/* The items of a value that is an array. `value` may be NULL. */
static inline gconstpointer gst_nn_value_items(GBytes *value, gsize item_size, gsize *count)
{
    gsize size = 0;
    gconstpointer items = value ? g_bytes_get_data(value, &size) : NULL;
    *count = size / item_size;
    return items;
}

static inline const float *gst_nn_floats(GBytes *value, gsize *count)
{
    return gst_nn_value_items(value, sizeof(float), count);
}

static inline const GstNnClass *gst_nn_classes(GBytes *value, gsize *count)
{
    return gst_nn_value_items(value, sizeof(GstNnClass), count);
}
