/* Unsigned keys that sort as stored numbers do, for exact ranking of any type. A key is as wide as
 * its number. Both zeros have one key, and NaN has the greatest. */
#pragma once

#include "nn/loops/port.h"

void nn_order_keys(const NnPort *port, const void *tensor, NnPiece piece, uint64_t *keys);

/* The real value that has the key. */
double nn_key_value(const NnReals *doubles, const NnPort *port, uint64_t key);
