// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/image/recipe.h"

#include <math.h>

const char *const nn_recipe_names[] = {[NN_RECIPE_NONE] = "none",
                                       [NN_RECIPE_IMAGENET] = "imagenet",
                                       [NN_RECIPE_CLIP] = "clip",
                                       [NN_RECIPE_MOBILENET] = "mobilenet",
                                       [NN_RECIPE_YOLO] = "yolo",
                                       [NN_RECIPE_PPOCR_DET] = "ppocr-det",
                                       [NN_RECIPE_YOLOX] = "yolox",
                                       [NN_RECIPE_LEVELS] = "levels",
                                       NULL};

NnRecipe nn_recipe(NnRecipeName name)
{
    static const NnRecipe recipes[] = {
        [NN_RECIPE_NONE] = {.fit = {.mode = NN_FIT_STRETCH, .crop_fraction = 1},
                            .filter = {NN_BILINEAR, true},
                            .std = {1, 1, 1}},
        [NN_RECIPE_IMAGENET] = {.fit = {.mode = NN_FIT_CROP, .crop_fraction = 0.875},
                                .window = {224, 224},
                                .filter = {NN_BILINEAR, true},
                                .mean = {0.485, 0.456, 0.406},
                                .std = {0.229, 0.224, 0.225}},
        [NN_RECIPE_CLIP] = {.fit = {.mode = NN_FIT_CROP, .crop_fraction = 1},
                            .window = {224, 224},
                            .filter = {NN_BICUBIC, true},
                            .mean = {0.48145466, 0.4578275, 0.40821073},
                            .std = {0.26862954, 0.26130258, 0.27577711}},
        [NN_RECIPE_MOBILENET] = {.fit = {.mode = NN_FIT_STRETCH, .crop_fraction = 1},
                                 .window = {224, 224},
                                 .filter = {NN_BILINEAR, true},
                                 .mean = {0.5, 0.5, 0.5},
                                 .std = {0.5, 0.5, 0.5}},
        [NN_RECIPE_YOLO] = {.fit = {.mode = NN_FIT_LETTERBOX, .crop_fraction = 1},
                            .window = {640, 640},
                            .filter = {NN_BILINEAR, false},
                            .std = {1, 1, 1}},
        [NN_RECIPE_PPOCR_DET] = {.fit = {.mode = NN_FIT_LETTERBOX, .crop_fraction = 1},
                                 .resize = NN_RESIZE_AT_LEAST,
                                 .target = {736, 736},
                                 .longest = 2000,
                                 .multiple = 32,
                                 .filter = {NN_BILINEAR, false},
                                 .color = NN_BGR,
                                 .mean = {0.5, 0.5, 0.5},
                                 .std = {0.5, 0.5, 0.5}},
        [NN_RECIPE_YOLOX] = {.fit = {.mode = NN_FIT_LETTERBOX,
                                     .pad_align = NN_ALIGN_TOP_LEFT,
                                     .crop_fraction = 1},
                             .window = {640, 640},
                             .filter = {NN_BILINEAR, false},
                             .color = NN_BGR,
                             .pixel_scale = 1,
                             .std = {1, 1, 1}},
        [NN_RECIPE_LEVELS] = {.fit = {.mode = NN_FIT_STRETCH, .crop_fraction = 1},
                              .filter = {NN_BILINEAR, true},
                              .pixel_scale = 1,
                              .std = {1, 1, 1}},
    };
    NnRecipe recipe = recipes[name];
    recipe.pad_value = 114;
    if (!recipe.color && name != NN_RECIPE_NONE)
        recipe.color = NN_RGB;
    return recipe;
}

static NnSize by_shorter_side(const NnRecipe *recipe, NnSize shown)
{
    double shorter = NN_MIN(shown.width, shown.height), longer = NN_MAX(shown.width, shown.height);
    double exact = recipe->target.width;
    if (recipe->longest && longer / shorter * exact > recipe->longest)
        exact = recipe->longest * shorter / longer;
    double across = rint(exact),
           along = across == shorter ? longer : floor(exact * longer / shorter);
    return shown.width < shown.height ? (NnSize){across, along} : (NnSize){along, across};
}

static NnSize resized_size(const NnRecipe *recipe, NnSize shown)
{
    double x = recipe->target.width / shown.width, y = recipe->target.height / shown.height;
    double shrink_x = shown.width / recipe->target.width,
           shrink_y = shown.height / recipe->target.height;
    double scale = 1, shrink = 1;
    switch (recipe->resize) {
    case NN_RESIZE_EXACTLY: return (NnSize){recipe->target.width, recipe->target.height};
    case NN_RESIZE_SHORTER_SIDE: return by_shorter_side(recipe, shown);
    case NN_RESIZE_WITHIN:
        return (NnSize){floor(shown.width * NN_MIN(x, y)), floor(shown.height * NN_MIN(x, y))};
    case NN_RESIZE_INSIDE: shrink = NN_MAX(shrink_x, shrink_y); break;
    case NN_RESIZE_AROUND: shrink = NN_MIN(shrink_x, shrink_y); break;
    case NN_RESIZE_LEAST: scale = fabs(1 - x) < fabs(1 - y) ? x : y; break;
    case NN_RESIZE_AT_LEAST:
        scale = fmin(fmax(fmax(x, y), 1), recipe->longest / fmax(shown.width, shown.height));
        return (NnSize){floor(shown.width * scale), floor(shown.height * scale)};
    default: break;
    }
    return (NnSize){shown.width * scale / shrink, shown.height * scale / shrink};
}

static int whole_side(double side, int multiple)
{
    double step = NN_MAX(multiple, 1);
    return (int)NN_CLAMP(rint(side / step) * step, step, NN_MAX_PLACED_SIDE);
}

static NnSides resized_sides(const NnRecipe *recipe, NnSize shown)
{
    NnSize size = resized_size(recipe, shown);
    if (recipe->rounds_down)
        size = (NnSize){size.width - fmod(size.width, recipe->multiple),
                        size.height - fmod(size.height, recipe->multiple)};
    return (NnSides){whole_side(size.width, recipe->multiple),
                     whole_side(size.height, recipe->multiple)};
}

NnSides nn_recipe_size(const NnRecipe *recipe, NnSize shown)
{
    if (recipe->window.width || recipe->resize == NN_RESIZE_BY_FIT)
        return recipe->window;
    NnSides resized = resized_sides(recipe, shown);
    int step = NN_MAX(recipe->pad_multiple, 1);
    return (NnSides){NN_ROUND_UP(resized.width, step), NN_ROUND_UP(resized.height, step)};
}

static int place_side(const NnRecipe *recipe, int side, int window)
{
    /* Where transformers' crop has to pad, the odd pixel goes first. */
    bool pads_first = recipe->window.width && !recipe->rounds_crop;
    if (side <= window)
        return recipe->fit.pad_align != NN_ALIGN_TOP_LEFT ? (window - side + pads_first) / 2 : 0;
    return recipe->rounds_crop ? -(int)rint((side - window) / 2.0) : -((side - window) / 2);
}

NnRect nn_recipe_place(const NnRecipe *recipe, NnSize shown, NnSides tensor)
{
    NnSides own = nn_recipe_size(recipe, shown);
    bool is_own = own.width == tensor.width && own.height == tensor.height;
    bool can_scale = recipe->window.width &&
                     (recipe->resize == NN_RESIZE_EXACTLY ||
                      (recipe->resize == NN_RESIZE_SHORTER_SIDE && tensor.width == tensor.height));
    if (recipe->resize == NN_RESIZE_BY_FIT || !(is_own || can_scale))
        return nn_fit_place(&recipe->fit, shown, tensor.width, tensor.height);

    /* Scales the recipe, as its library does when given another size. */
    NnRecipe scaled = *recipe;
    if (!is_own && recipe->fit.mode == NN_FIT_CROP)
        scaled.target = (NnSides){whole_side(floor(tensor.width / recipe->fit.crop_fraction), 1),
                                  whole_side(floor(tensor.height / recipe->fit.crop_fraction), 1)};
    else if (!is_own)
        scaled.target = tensor;
    NnSides resized = resized_sides(&scaled, shown);
    return (NnRect){place_side(recipe, resized.width, tensor.width),
                    place_side(recipe, resized.height, tensor.height), resized.width,
                    resized.height};
}
