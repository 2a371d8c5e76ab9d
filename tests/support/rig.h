// SPDX-License-Identifier: LGPL-2.1-or-later
/* A launch line between two test pads, with a bus. */
#pragma once

#include <gst/check/gstharness.h>

#define TENSORS(type, dimensions)                                                                  \
    "other/tensors,format=static,types=(string)\"" type "\",dimensions=(string)\"" dimensions      \
    "\",framerate=30/1"
#define VIDEO(format, width, height)                                                               \
    "video/x-raw,format=" format ",width=" #width ",height=" #height ",framerate=30/1"

typedef struct {
    GstHarness *harness;
    GstBus *bus;
} Rig;

/* The first element that is named `e` is the one that rig_element() gives. `caps` may be NULL. */
Rig *rig_new(const char *line, const char *caps);
/* The same, where `e` is an nninfer whose model takes a square of this side, from 0 to 1. */
Rig *rig_new_with_input_size(const char *line, const char *caps, int side);
void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

/* Returns a borrowed reference. */
GstElement *rig_element(Rig *rig);

/* Pushes, and gives the first output, or NULL. */
GstBuffer *rig_run(Rig *rig, GstBuffer *input);

/* The text of the bus's next message of this type, or NULL. Messages before it are dropped. */
char *rig_message(GstBus *bus, GstMessageType type);

GstBuffer *buffer_of_floats(const float *values, size_t count);
#define FLOATS(...)                                                                                \
    buffer_of_floats((const float[]){__VA_ARGS__},                                                 \
                     sizeof((const float[]){__VA_ARGS__}) / sizeof(float))
GstBuffer *buffer_filled(size_t size, guint8 byte);
/* In memfd-backed DMA-BUF memory. */
GstMemory *dmabuf_of(const void *bytes, size_t size);
const void *address_of(GstBuffer *buffer, guint memory);
