/* The weights that resample one axis of a picture. */
#pragma once

typedef enum { NN_NEAREST, NN_BILINEAR, NN_BICUBIC, NN_LANCZOS, NN_AREA } NnMethod;

/* Names by value, ending in NULL. */
extern const char *const nn_method_names[];
