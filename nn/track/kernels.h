// SPDX-License-Identifier: LGPL-2.1-or-later
/* The tracker's loops: for the colours of a box, and for the camera's movement. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "nn/cpu.h"
#include "nn/kernels/isa.h"

/* A row's samples come from a few windows, so that a box of any width takes the same few loads. */
#define NN_WINDOWS 4
#define NN_WINDOW_BYTES 16
#define NN_WINDOW_SAMPLES 4
#define NN_ROW_SAMPLES 16 /* Of all its windows. */

/* Sample i of a row is its byte `starts[i / NN_WINDOW_SAMPLES] + picks[i]`. */
typedef struct {
    size_t starts[NN_WINDOWS];
    uint8_t picks[NN_ROW_SAMPLES]; /* Each is under NN_WINDOW_BYTES. */
} NnSamplePattern;

/* A colour's bin is (luma bin * NN_CHROMA_BINS + Cb's bin) * NN_CHROMA_BINS + Cr's bin. */
#define NN_LUMA_BIN_SHIFT 5
#define NN_CHROMA_BINS 5
#define NN_COLOR_BINS ((256 >> NN_LUMA_BIN_SHIFT) * NN_CHROMA_BINS * NN_CHROMA_BINS)

/* Each sample of a row has edges of its own between the bins. So a plain colour is spread over its
 * neighbouring bins, and a slight change of light changes the histogram only slightly. */
typedef struct {
    uint8_t luma_raise[NN_ROW_SAMPLES], luma_lower[NN_ROW_SAMPLES]; /* Applied with saturation. */
    uint8_t chroma_edges[NN_CHROMA_BINS - 1][NN_ROW_SAMPLES];       /* A bin starts at its edge. */
} NnBinEdges;

#define NN_BLOCK_SIDE 8

typedef struct {
    /* Takes NN_ROW_SAMPLES from each row. All of each window is read. */
    void (*sample)(const uint8_t *const *rows, size_t n_rows, const NnSamplePattern *pattern,
                   uint8_t *samples);
    /* Turns R, G and B roughly into Y, Cb and Cr, in place. `n_rows` is even. */
    void (*to_ycbcr)(uint8_t *const components[3], size_t n_rows);
    /* `n_rows` is even. */
    void (*find_bins)(uint8_t *const ycbcr[3], size_t n_rows, const NnBinEdges *edges,
                      uint8_t *bins);
    /* `n` is a multiple of 16. No value is negative, and the sum fits. */
    int32_t (*dot)(const int16_t *a, const int16_t *b, size_t n);
    /* The sum of absolute differences between two squares of cells, each from 0 to 4095. */
    int (*block_difference)(const int16_t *a, const int16_t *b, size_t stride);
} NnTrackKernels;

NN_DECLARE_KERNEL_INITS(nn_track_kernels, NnTrackKernels);
void nn_track_kernels_init(NnTrackKernels *kernels, NnSimd simd);
