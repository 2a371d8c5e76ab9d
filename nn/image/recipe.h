// SPDX-License-Identifier: LGPL-2.1-or-later
/* The preprocessing that a model was trained with: its geometry, filter and normalization. */
#pragma once

#include "nn/image/filter.h"
#include "nn/image/view.h"
#include "nn/tensor.h"

/* How the picture's size follows from `target`, each with its library's rounding. */
typedef enum {
    NN_RESIZE_BY_FIT, /* `fit` alone decides. */
    NN_RESIZE_NOT,
    NN_RESIZE_EXACTLY,
    NN_RESIZE_SHORTER_SIDE, /* To the target's width, but the longer no more than `longest`. */
    NN_RESIZE_WITHIN,       /* Keeps the aspect, rounding down. */
    NN_RESIZE_INSIDE,       /* Keeps the aspect, rounding to the nearest; as does the next. */
    NN_RESIZE_AROUND,
    NN_RESIZE_LEAST,    /* Keeps the aspect, by the scale that is nearer to 1. */
    NN_RESIZE_AT_LEAST, /* As the shorter side's rule, but it shrinks only to meet `longest`. */
} NnResize;

typedef struct {
    int width, height;
} NnSides;

typedef struct {
    NnFit fit; /* Approximates the rule, for when the user overrides a part. */
    NnResize resize;
    NnSides target;
    int longest;
    int multiple;     /* Of the resized sides, or 0. */
    bool rounds_down; /* To that multiple, rather than to the nearest. */
    NnSides window;   /* Cut from the middle, or padded; 0 for the resized picture's own size. */
    int pad_multiple; /* Of such a window's sides, or 0. */
    bool rounds_crop; /* Half to even as torchvision does, rather than down as transformers does. */

    NnFilter filter;
    NnColor color;
    double pixel_scale; /* 0 makes white 1. */
    double mean[3], std[3];
    double pad_value;
    bool pads_with_mean;
} NnRecipe;

typedef enum {
    NN_RECIPE_NONE,
    NN_RECIPE_IMAGENET,
    NN_RECIPE_CLIP,
    NN_RECIPE_MOBILENET,
    NN_RECIPE_YOLO,
    NN_RECIPE_PPOCR_DET,
    NN_RECIPE_YOLOX,
    NN_RECIPE_LEVELS
} NnRecipeName;

/* Names by value, ending in NULL. */
extern const char *const nn_recipe_names[];
NnRecipe nn_recipe(NnRecipeName name);

/* Returns the tensor's size for a picture of this size. A side is 0 if the recipe doesn't fix it.
 */
NnSides nn_recipe_size(const NnRecipe *recipe, NnSize shown);

/* Whether that size is the same for every picture. */
static inline bool nn_recipe_has_size(const NnRecipe *recipe)
{
    return recipe->window.width || recipe->resize == NN_RESIZE_EXACTLY;
}

/* NnView's `placed`. A tensor of another size than the recipe's shows the same part. */
NnRect nn_recipe_place(const NnRecipe *recipe, NnSize shown, NnSides tensor);
