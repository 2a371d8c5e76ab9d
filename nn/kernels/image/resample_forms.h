/* Included after an instruction set's resampling steps: makes kernels of them, with a loop of its
 * own for each small count. */
#pragma once

NN_INLINE void pick_windows(NnRowPair rows, bool blend, NnPicks picks, int16_t *first,
                            int16_t *second)
{
    switch (picks.n_windows) {
    case 1: pick_groups(rows, blend, picks, 1, first, second); break;
    case 2: pick_groups(rows, blend, picks, 2, first, second); break;
    case 3: pick_groups(rows, blend, picks, 3, first, second); break;
    case 4: pick_groups(rows, blend, picks, 4, first, second); break;
    case 5: pick_groups(rows, blend, picks, 5, first, second); break;
    case 6: pick_groups(rows, blend, picks, 6, first, second); break;
    case 7: pick_groups(rows, blend, picks, 7, first, second); break;
    default: pick_groups(rows, blend, picks, NN_PICK_MAX_WINDOWS, first, second);
    }
}

static void pick(const NnRowPair *rows, const NnPicks *picks, int16_t *const *levels)
{
    if (rows->lower_weight)
        pick_windows(*rows, true, *picks, levels[0], levels[picks->paired]);
    else
        pick_windows(*rows, false, *picks, levels[0], levels[picks->paired]);
}

static void blend_levels(const int16_t *upper, const int16_t *lower, int lower_weight,
                         int16_t *levels, size_t n)
{
    for (size_t i = 0; i < n; i += 8 * LANES) {
        Shorts blended[4];
        UNROLLED (k, 4) {
            Shorts above = s_load(upper + i + 2 * LANES * k),
                   rise = s_sub(s_load(lower + i + 2 * LANES * k), above);
            blended[k] = s_add_saturated(above, s_mul_fraction(rise, s_set((int16_t)lower_weight)));
        }
        UNROLLED (k, 4)
            s_store(levels + i + 2 * LANES * k, blended[k]);
    }
}

NN_INLINE void split_by(const int16_t *levels, size_t step, int16_t *const rows[4], size_t n)
{
    int16_t *out[4] = {rows[0], rows[1], rows[2], rows[3]};
    for (size_t i = 0; i < n; i += 2 * LANES) {
        Shorts parts[4];
        load_split(levels + i * step, step, parts);
        UNROLLED (k, step)
            s_store(out[k] + i, parts[k]);
    }
}

static void split(const int16_t *levels, size_t step, int16_t *const rows[4], size_t n)
{
    switch (step) {
    case 2: split_by(levels, 2, rows, n); break;
    case 3: split_by(levels, 3, rows, n); break;
    default: split_by(levels, 4, rows, n);
    }
}

static void convolve(const int16_t *levels, const NnTaps *taps, int16_t *out)
{
    switch (taps->n_runs) {
    case 1: convolve_groups(levels, *taps, 1, out); break;
    case 2: convolve_groups(levels, *taps, 2, out); break;
    case 3: convolve_groups(levels, *taps, 3, out); break;
    default: convolve_groups(levels, *taps, taps->n_runs, out);
    }
}

static void slide(const int16_t *levels, const NnSlides *slides, int16_t *out)
{
    switch (slides->n_pairs) {
    case 1: slide_groups(levels, *slides, 1, out); break;
    case 2: slide_groups(levels, *slides, 2, out); break;
    default: slide_groups(levels, *slides, slides->n_pairs, out);
    }
}

void NN_ISA_NAME(nn_resample_kernels)(NnImageKernels *kernels)
{
    kernels->pick = pick;
    kernels->blend_levels = blend_levels;
    kernels->blend_coarse = blend_coarse;
    kernels->blend_fine = blend_fine;
    kernels->split = split;
    kernels->convolve = convolve;
    kernels->slide = slide;
}
