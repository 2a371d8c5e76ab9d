// SPDX-License-Identifier: LGPL-2.1-or-later
/* Measures a camera's pan and tilt, by matching blocks of the background in a thumbnail.
 *
 * The reference frame stays while it still matches, so a slow pan adds up and noise doesn't. */
#pragma once

#include "nn/track/thumbnail.h"

#define NN_CAMERA_BLOCK_COLUMNS 6
#define NN_CAMERA_BLOCKS (NN_CAMERA_BLOCK_COLUMNS * 5)
#define NN_CAMERA_HISTORY 128

typedef struct {
    double time;
    double position[2]; /* How far the background has moved in all, in the tracker's unit. */
    double
        measured_since; /* The time since which it has been measured on every frame, or infinity. */
} NnCameraPosition;

typedef struct {
    NnMotionKernels grid_kernels;
    NnLumaGrid grid;
    NnThumbnail reference, latest;
    int contrasts[NN_CAMERA_BLOCKS]; /* Of the reference's blocks. */
    double offset[2], step[2];       /* In cells: from the reference, and from the frame before. */
    NnCameraPosition history[NN_CAMERA_HISTORY]; /* A ring, of the latest frames. */
    int newest, n_positions;
} NnCamera;

void nn_camera_init(NnCamera *camera, NnSimd simd);
/* Frees its memory, and forgets all. It can be used again. */
void nn_camera_clear(NnCamera *camera);

/* Takes the next frame, whose time is later than the last one's. The objects are not background.
 * If `picture` is NULL, or shows too little that matches, the camera is taken to stand still. */
void nn_camera_update(NnCamera *camera, double time, const NnTrackPicture *picture,
                      const NnTrackBox *objects, int n_objects);

/* The position on the frame nearest to this time. */
NnCameraPosition nn_camera_position(const NnCamera *camera, double time);
