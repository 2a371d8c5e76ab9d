// SPDX-License-Identifier: LGPL-2.1-or-later
/* nnconvert pads a pooled tensor once, and again whenever that padding may be wrong. */
#include <gst/video/video.h>

#include "tests/support/suite.h"

#define SIDE 16
#define LETTERBOX "nnconvert name=e width=16 height=16 fit=letterbox color=gray pad-value=114 "
#define TO_BYTES LETTERBOX "dtype=uint8"
#define FRAMES VIDEO("GRAY8", 16, 8)

static GstBuffer *frame_of(guint8 level)
{
    return buffer_filled((size_t)SIDE * SIDE / 2, level);
}

/* Returns the tensor, whose picture must be `rows` high. */
static GstBuffer *checked(GstBuffer *tensor, int rows, guint8 level, guint8 padding)
{
    const guint8 *bytes = address_of(tensor, 0);
    for (int i = 0; i < SIDE * SIDE; i++) {
        int row = i / SIDE - (SIDE - rows) / 2;
        fail_unless_equals_int(bytes[i], row >= 0 && row < rows ? level : padding);
    }
    return tensor;
}

/* Writing through a mapping for reading is the one way to see that padding was left alone. */
GST_START_TEST(test_padding_that_nobody_wrote_to_is_not_written_again)
{
    g_autoptr(Rig) rig = rig_new(TO_BYTES, FRAMES);
    GstBuffer *tensor = checked(rig_run(rig, frame_of(1)), 8, 1, 114);
    memset((void *)address_of(tensor, 0), 7, (size_t)SIDE * SIDE);
    gst_buffer_unref(tensor);
    for (guint8 level = 2; level < 5; level++)
        gst_buffer_unref(checked(rig_run(rig, frame_of(level)), 8, level, 7));
}
GST_END_TEST

GST_START_TEST(test_padding_that_downstream_wrote_to_is_restored)
{
    g_autoptr(Rig) rig = rig_new(TO_BYTES, FRAMES);
    const void *reused = NULL;
    for (guint8 level = 1; level < 8; level++) {
        GstBuffer *tensor = checked(rig_run(rig, frame_of(level)), 8, level, 114);
        fail_unless(!reused || address_of(tensor, 0) == reused);
        reused = address_of(tensor, 0);
        if (level % 3)
            fail_unless_equals_int(gst_buffer_memset(tensor, 0, 7, SIDE), SIDE);
        gst_buffer_unref(tensor);
    }
}
GST_END_TEST

GST_START_TEST(test_padding_is_restored_after_an_operator_in_place)
{
    g_autoptr(Rig) rig = rig_new(LETTERBOX "pixel-scale=1 ! nnlayernorm axis=1", FRAMES);
    g_autoptr(GstBuffer) first = rig_run(rig, frame_of(1));
    g_autoptr(GstBuffer) expected = gst_buffer_copy_deep(first);
    gst_clear_buffer(&first);
    for (int i = 0; i < 3; i++) {
        g_autoptr(GstBuffer) tensor = rig_run(rig, frame_of(1));
        fail_if(
            gst_buffer_memcmp(tensor, 0, address_of(expected, 0), gst_buffer_get_size(expected)));
    }
}
GST_END_TEST

GST_START_TEST(test_padding_follows_the_picture_and_the_settings)
{
    g_autoptr(Rig) rig = rig_new(TO_BYTES, FRAMES);
    gst_buffer_unref(checked(rig_run(rig, frame_of(1)), 8, 1, 114));
    GstBuffer *cropped = frame_of(2);
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(cropped);
    crop->x = crop->y = 0;
    crop->width = SIDE;
    crop->height = 4;
    gst_buffer_unref(checked(rig_run(rig, cropped), 4, 2, 114));
    gst_buffer_unref(checked(rig_run(rig, frame_of(3)), 8, 3, 114));
    gst_util_set_object_arg(G_OBJECT(rig_element(rig)), "pad-value", "9");
    gst_buffer_unref(checked(rig_run(rig, frame_of(4)), 8, 4, 9));
}
GST_END_TEST

GST_START_TEST(test_shares_and_copies_outlive_the_tensor)
{
    g_autoptr(Rig) rig = rig_new(TO_BYTES, FRAMES);
    GstBuffer *tensor = rig_run(rig, frame_of(1));
    g_autoptr(GstBuffer) copy = gst_buffer_copy_deep(tensor);
    g_autoptr(GstBuffer) joined =
        gst_buffer_append(gst_buffer_copy_region(tensor, GST_BUFFER_COPY_MEMORY, 0, 100),
                          gst_buffer_copy_region(tensor, GST_BUFFER_COPY_MEMORY, 100, -1));
    gst_buffer_replace_all_memory(joined, gst_buffer_get_all_memory(joined));
    fail_unless(address_of(joined, 0) == address_of(tensor, 0));
    gst_buffer_unref(tensor);
    gst_buffer_unref(checked(rig_run(rig, frame_of(2)), 8, 2, 114));
    checked(copy, 8, 1, 114);
    checked(joined, 8, 1, 114);
}
GST_END_TEST

GST_START_TEST(test_a_smaller_tensor_reuses_the_memory_and_gets_its_own_padding)
{
    g_autoptr(Rig) rig = rig_new(TO_BYTES, FRAMES);
    for (int i = 0; i < 3; i++) {
        int height = i == 1 ? SIDE - 4 : SIDE;
        g_object_set(rig_element(rig), "height", height, NULL);
        g_autoptr(GstBuffer) tensor = rig_run(rig, frame_of(1));
        const guint8 *bytes = address_of(tensor, 0);
        GstMiniObject *memory = GST_MINI_OBJECT(gst_buffer_peek_memory(tensor, 0));
        GQuark mark = g_quark_from_static_string("used");
        fail_unless_equals_int(gst_mini_object_get_qdata(memory, mark) != NULL, i > 0);
        gst_mini_object_set_qdata(memory, mark, rig, NULL);
        fail_unless_equals_int(gst_buffer_get_size(tensor), SIDE * height);
        for (int y = 0; y < height; y++)
            fail_unless_equals_int(bytes[y * SIDE], ABS(2 * y + 1 - height) < 8 ? 1 : 114);
    }
}
GST_END_TEST

SUITE("padding", ADD(test_a_smaller_tensor_reuses_the_memory_and_gets_its_own_padding),
      ADD(test_padding_that_nobody_wrote_to_is_not_written_again),
      ADD(test_padding_that_downstream_wrote_to_is_restored),
      ADD(test_padding_is_restored_after_an_operator_in_place),
      ADD(test_padding_follows_the_picture_and_the_settings),
      ADD(test_shares_and_copies_outlive_the_tensor))
