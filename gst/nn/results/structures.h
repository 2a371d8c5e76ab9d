// SPDX-License-Identifier: LGPL-2.1-or-later
/* Results as GstStructures, for regions' parameters and for messages. */
#pragma once

#include "gst/nn/results/store.h"

/* Sets the fields label, score and class. */
void gst_nn_structure_set_class(GstStructure *structure, const GstNnClass *class);
/* Gives the class the score and the number that the structure has, if any. */
void gst_nn_structure_get_class(const GstStructure *structure, GstNnClass *class);
/* Returns a structure of this name, with a label, a score and a class. */
GstStructure *gst_nn_class_to_structure(const char *name, const GstNnClass *class);
/* Adds a field for the object's parent, and those of each part that hasn't been superseded. */
void gst_nn_object_describe_parts(const GstNnObject *object, GstStructure *structure);

/* Returns a structure of this name, with the event's fields and its frame's times. */
GstStructure *gst_nn_event_to_structure(const char *name, const GstNnEvent *event,
                                        GstNnMoment moment);
/* Returns the time as ISO 8601, to the millisecond, or NULL for none. */
char *gst_nn_format_utc(GstClockTime utc);

/* Sets x, y, width and height. */
void gst_nn_structure_set_box(GstStructure *structure, NnRect box);
/* As a buffer of float32. A GValue for each number would cost more than decoding them did. */
void gst_nn_structure_set_floats(GstStructure *structure, const char *name, GBytes *floats);
/* Takes the structure. */
void gst_nn_array_take_structure(GValue *array, GstStructure *structure);
