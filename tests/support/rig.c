// SPDX-License-Identifier: LGPL-2.1-or-later
#define _GNU_SOURCE
#include "tests/support/rig.h"

#include <gst/allocators/allocators.h>
#include <sys/mman.h>
#include <unistd.h>

Rig *rig_new(const char *line, const char *caps)
{
    return rig_new_with_input_size(line, caps, 0);
}

Rig *rig_new_with_input_size(const char *line, const char *caps, int side)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GstElement) bin =
        gst_parse_bin_from_description_full(line, TRUE, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
    g_assert_no_error(error);
    g_autoptr(GstElement) infer = side ? gst_bin_get_by_name(GST_BIN(bin), "e") : NULL;
    /* Not in the launch line, since GStreamer 1.22.0's parser leaks the child. */
    if (infer)
        gst_child_proxy_set(GST_CHILD_PROXY(infer), "convert::pixel-scale", 1 / 255.0,
                            "convert::width", side, "convert::height", side, NULL);
    Rig *rig = g_new(Rig, 1);
    rig->bus = gst_bus_new();
    gst_element_set_bus(gst_object_ref_sink(bin), rig->bus);
    rig->harness = gst_harness_new_with_element(bin, "sink", "src");
    if (caps)
        gst_harness_set_src_caps_str(rig->harness, caps);
    return rig;
}

void rig_free(Rig *rig)
{
    gst_bus_set_flushing(rig->bus, TRUE);
    gst_harness_teardown(rig->harness);
    gst_object_unref(rig->bus);
    g_free(rig);
}

GstElement *rig_element(Rig *rig)
{
    GstElement *element = gst_bin_get_by_name(GST_BIN(rig->harness->element), "e");
    gst_object_unref(element);
    return element;
}

GstBuffer *rig_run(Rig *rig, GstBuffer *input)
{
    gst_harness_push(rig->harness, input);
    return gst_harness_try_pull(rig->harness);
}

char *rig_message(GstBus *bus, GstMessageType type)
{
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, type);
    g_autoptr(GError) error = NULL;
    if (!message)
        return NULL;
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ELEMENT)
        return gst_structure_to_string(gst_message_get_structure(message));
    (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR
         ? gst_message_parse_error
         : gst_message_parse_warning)(message, &error, NULL);
    return g_strdup(error->message);
}

GstBuffer *buffer_of_floats(const float *values, size_t count)
{
    return gst_buffer_new_memdup(values, count * sizeof *values);
}

GstBuffer *buffer_filled(size_t size, guint8 byte)
{
    GstBuffer *buffer = gst_buffer_new_allocate(NULL, size, NULL);
    gst_buffer_memset(buffer, 0, byte, size);
    return buffer;
}

GstMemory *dmabuf_of(const void *bytes, size_t size)
{
    g_autoptr(GstAllocator) allocator = gst_dmabuf_allocator_new();
    int descriptor = memfd_create("frame", MFD_CLOEXEC);
    g_assert_cmpint(write(descriptor, bytes, size), ==, size);
    return gst_dmabuf_allocator_alloc(allocator, descriptor, size);
}

const void *address_of(GstBuffer *buffer, guint memory)
{
    GstMapInfo map;
    g_assert_true(gst_memory_map(gst_buffer_peek_memory(buffer, memory), &map, GST_MAP_READ));
    const void *address = map.data;
    gst_memory_unmap(map.memory, &map);
    return address;
}
