#include "nn/image/filter.h"

#include <stddef.h>

const char *const nn_method_names[] = {"nearest", "bilinear", "bicubic", "lanczos", "area", NULL};
