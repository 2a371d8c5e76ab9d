// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nn/decode/ctc.h"

#include <math.h>

#include "nn/decode/checks.h"

#define BLANK 0

/* Probabilities add up to 1, so one that is this high is the best without a look at the others. */
#define MAJORITY 0.55F

static NnStatus check_probabilities(const NnMathKernels *math, const float *step, size_t n,
                                    NnError *error)
{
    double least = math->reduce[NN_REDUCER_min](step, n);
    double sum = math->reduce[NN_REDUCER_sum](step, n);
    /* Quantization rounds the many small ones down, so the sum may well be under 1. */
    if (least >= -NN_SCORE_MARGIN && sum <= 2 * MAJORITY)
        return NN_OK;
    return isnan(sum) ? nn_invalid(error, "the recognizer's scores hold NaN: check the model's "
                                          "input range, and its precision")
                      : nn_invalid(error,
                                   "the recognizer's scores are being read as probabilities, and "
                                   "those of one step add up to %g, with a least of %g: if they "
                                   "are logits, set activation=softmax",
                                   sum, least);
}

NnStatus nn_ctc_decode(const NnKernels *kernels, const NnCtcScores *scores, float *scratch,
                       NnCtcSymbol *symbols, size_t *count, NnError *error)
{
    const NnMathKernels *math = &kernels->floats.math;
    const size_t n = scores->n_classes;
    size_t previous = BLANK;
    *count = 0;
    for (size_t i = 0; i < scores->n_steps; i++) {
        /* Most steps are sure blanks, and a dictionary may have 18,000 entries. */
        float blank = 0;
        nn_load(&kernels->floats, &scores->storage, scores->data, i * n, 1, &blank);
        if (i && !scores->are_logits && blank > MAJORITY && blank <= 1) {
            previous = BLANK;
            continue;
        }
        const float *step =
            nn_read(&kernels->floats, &scores->storage, scores->data, i * n, n, scratch);
        double best = math->reduce[NN_REDUCER_max](step, n);
        if (!isfinite(best) ||
            (!scores->are_logits && (!i || best < 0 || best > 1 + NN_SCORE_MARGIN)))
            NN_TRY(check_probabilities(math, step, n, error));
        size_t class = math->find(step, n, best, false);
        if (class != BLANK && class != previous) {
            best = scores->are_logits ? 1 / math->exp_sum(step, best, scratch, n) : fmin(best, 1);
            symbols[(*count)++] = (NnCtcSymbol){class, (float)best};
        }
        previous = class;
    }
    return NN_OK;
}
