// SPDX-License-Identifier: LGPL-2.1-or-later
/* Greedy decoding of connectionist temporal classification (CTC), as text recognizers use it. Each
 * step along a line has a score for each class, and class 0 is the blank. */
#pragma once

#include "nn/loops/storage.h"

typedef struct {
    NnStorage storage;
    const void *data;
    size_t n_steps, n_classes;
    bool are_logits; /* Rather than probabilities. */
} NnCtcScores;

typedef struct {
    uint32_t class;
    float probability;
} NnCtcSymbol;

/* Takes each step's best class, and leaves out repeats and then blanks. `symbols` has room for one
 * for each step, and `scratch` for one step's scores. */
NnStatus nn_ctc_decode(const NnKernels *kernels, const NnCtcScores *scores, float *scratch,
                       NnCtcSymbol *symbols, size_t *count, NnError *error);
