// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/tools/command/photo_headers.h"

#include <string.h>

#define JPEG_SIGNATURE "\xff\xd8"
#define PNG_SIGNATURE "\x89PNG"
#define EXIF_PREFIX "Exif\0\0"
enum { EXIF_PREFIX_SIZE = 6, ORIENTATION_TAG = 0x112, TIFF_ENTRY_SIZE = 12, TIFF_LONG = 4 };
enum {
    JPEG_BASELINE_FRAME = 0xc0,
    JPEG_PROGRESSIVE_FRAME = 0xc2,
    JPEG_START_OF_SCAN = 0xda,
    JPEG_APP1 = 0xe1
};

typedef struct {
    const guint8 *data;
    guint64 size;
} Bytes;

/* Up to `size` bytes from `offset`. */
static Bytes slice(Bytes bytes, guint64 offset, guint64 size)
{
    return offset < bytes.size ? (Bytes){bytes.data + offset, MIN(size, bytes.size - offset)}
                               : (Bytes){0};
}

static gboolean has_at(Bytes bytes, guint64 offset, const char *text, size_t size)
{
    return offset + size <= bytes.size && memcmp(bytes.data + offset, text, size) == 0;
}

/* It is 0 past the end. */
static guint64 number_at(Bytes bytes, guint64 offset, int size, int byte_order)
{
    guint64 number = 0;
    for (int i = 0; i < size && offset + size <= bytes.size; i++)
        number = number << 8 | bytes.data[offset + (byte_order == G_BIG_ENDIAN ? i : size - 1 - i)];
    return number;
}

/* Finds the first segment with this marker and prefix, up to the first scan. Returns the rest of
 * the file, from that segment's length on. */
static Bytes find_jpeg_segment(Bytes file, guint8 marker, const char *prefix, size_t prefix_size)
{
    for (guint64 at = 2; at + 4 <= file.size;) {
        guint8 found = file.data[at + 1];
        /* Decoders pass over fill bytes and stray ones between segments. */
        if (file.data[at] != 0xff || found == 0xff || found == 0) {
            at++;
            continue;
        }
        if (found == marker && has_at(file, at + 4, prefix, prefix_size))
            return slice(file, at + 2, file.size);
        if (found == JPEG_START_OF_SCAN)
            break;
        at += 2 + number_at(file, at + 2, 2, G_BIG_ENDIAN);
    }
    return (Bytes){0};
}

static Bytes exif_of_jpeg(Bytes file)
{
    Bytes segment = find_jpeg_segment(file, JPEG_APP1, EXIF_PREFIX, EXIF_PREFIX_SIZE);
    return slice(slice(segment, 0, number_at(segment, 0, 2, G_BIG_ENDIAN)), 2, segment.size);
}

static Bytes exif_of_png(Bytes file)
{
    for (guint64 at = 8, length = 0; at < file.size; at += 12 + length) {
        length = number_at(file, at, 4, G_BIG_ENDIAN);
        if (has_at(file, at + 4, "eXIf", 4))
            return slice(file, at + 8, length);
    }
    return (Bytes){0};
}

static Bytes exif_of_webp(Bytes file)
{
    for (guint64 at = 12, length = 0; at < file.size; at += 8 + length + length % 2) {
        length = number_at(file, at + 4, 4, G_LITTLE_ENDIAN);
        if (has_at(file, at, "EXIF", 4))
            return slice(file, at + 8, length);
    }
    return (Bytes){0};
}

/* From 1 to 8, or any other number for none. */
static guint64 orientation_of_tiff(Bytes tiff)
{
    if (!has_at(tiff, 0, "MM\0*", 4) && !has_at(tiff, 0, "II*\0", 4))
        return 0;
    int order = tiff.data[0] == 'M' ? G_BIG_ENDIAN : G_LITTLE_ENDIAN;
    guint64 directory = number_at(tiff, 4, 4, order);
    for (guint64 i = 0; i < number_at(tiff, directory, 2, order); i++) {
        guint64 entry = directory + 2 + i * TIFF_ENTRY_SIZE;
        if (number_at(tiff, entry, 2, order) == ORIENTATION_TAG)
            return number_at(tiff, entry + 8,
                             number_at(tiff, entry + 2, 2, order) == TIFF_LONG ? 4 : 2, order);
    }
    return 0;
}

GstVideoOrientationMethod gst_nn_exif_direction(const guint8 *file, size_t size)
{
    static const GstVideoOrientationMethod directions[] = {
        [2] = GST_VIDEO_ORIENTATION_HORIZ, [3] = GST_VIDEO_ORIENTATION_180,
        [4] = GST_VIDEO_ORIENTATION_VERT,  [5] = GST_VIDEO_ORIENTATION_UL_LR,
        [6] = GST_VIDEO_ORIENTATION_90R,   [7] = GST_VIDEO_ORIENTATION_UR_LL,
        [8] = GST_VIDEO_ORIENTATION_90L,
    };
    Bytes bytes = {file, size};
    Bytes exif = has_at(bytes, 0, JPEG_SIGNATURE, 2)  ? exif_of_jpeg(bytes)
                 : has_at(bytes, 0, PNG_SIGNATURE, 4) ? exif_of_png(bytes)
                 : has_at(bytes, 8, "WEBP", 4)        ? exif_of_webp(bytes)
                                                      : bytes;
    if (has_at(exif, 0, EXIF_PREFIX, EXIF_PREFIX_SIZE))
        exif = slice(exif, EXIF_PREFIX_SIZE, exif.size);
    guint64 orientation = orientation_of_tiff(exif);
    return directions[orientation < G_N_ELEMENTS(directions) ? orientation : 0];
}

gboolean gst_nn_is_truncated_jpeg(const guint8 *file, size_t size)
{
    Bytes bytes = {file, size};
    if (!has_at(bytes, 0, JPEG_SIGNATURE, 2))
        return FALSE;
    /* Compressed data can't hold the marker that ends the image. */
    Bytes scans = find_jpeg_segment(bytes, JPEG_START_OF_SCAN, "", 0);
    for (guint64 end = scans.size; end >= 2; end--)
        if (has_at(scans, end - 2, "\xff\xd9", 2))
            return FALSE;
    return TRUE;
}

GstNnPhotoLayout gst_nn_photo_layout(const guint8 *file, size_t size)
{
    Bytes bytes = {file, size};
    if (has_at(bytes, 0, PNG_SIGNATURE, 4))
        return (GstNnPhotoLayout){
            .width = number_at(bytes, 16, 4, G_BIG_ENDIAN),
            .height = number_at(bytes, 20, 4, G_BIG_ENDIAN),
            .has_deep_colours = has_at(bytes, 24, "\x10", 1) && !has_at(bytes, 25, "\0", 1),
        };
    for (guint8 marker = JPEG_BASELINE_FRAME;
         marker <= JPEG_PROGRESSIVE_FRAME && has_at(bytes, 0, JPEG_SIGNATURE, 2); marker++) {
        Bytes frame = find_jpeg_segment(bytes, marker, "", 0);
        if (frame.size)
            return (GstNnPhotoLayout){.width = number_at(frame, 5, 2, G_BIG_ENDIAN),
                                      .height = number_at(frame, 3, 2, G_BIG_ENDIAN),
                                      .is_cmyk = number_at(frame, 7, 1, G_BIG_ENDIAN) == 4};
    }
    return (GstNnPhotoLayout){0};
}
