// SPDX-License-Identifier: LGPL-2.1-or-later
/* A line is sampled in three passes: vector code works out where the taps are, plain loads bring
 * them together, and vector code blends them. Loads into single lanes would be slower on every
 * core. */
#include "nn/kernels/image/image.h"
#include "nn/kernels/vector.h"

/* Each pass takes this many samples at a time. */
#define STEP ((size_t)16)
#define GROUP (2 * LANES)

/* How far one coordinate moves from a vector's first lane to each lane, and to the next vector. */
typedef struct {
    Ints to_lanes, to_next;
    Shorts fractions_to_lanes, fractions_to_next;
} Steps;

typedef struct {
    int32_t offsets[NN_WARP_RUN + STEP];
    /* [step][upper or lower row][sample]: the bytes from its left tap, as they lie in the frame. */
    _Alignas(NN_ALIGNMENT) uint8_t taps[2 * NN_WARP_RUN * sizeof(uint64_t)];
} Run;

NN_INLINE Steps steps_of(const NnWarpAxis *axis)
{
    static const int32_t lanes[] = {0, 1, 2, 3, 4, 5, 6, 7};
    const uint32_t step = nn_warp_narrow(axis->step);
    const Ints to_lanes = i_mul_add(i_load(lanes), i_set((int32_t)step), i_set(0)),
               to_next = i_set((int32_t)(step * LANES));
    return (Steps){to_lanes, to_next, s_low_words(to_lanes, i_add(to_lanes, to_next)),
                   s_set((int16_t)(step * GROUP))};
}

NN_INLINE void locate(const uint32_t start[2], const Steps steps[2], int32_t stride, int step,
                      Run *run, size_t n)
{
    Ints x = i_add(i_set((int32_t)start[0]), steps[0].to_lanes),
         y = i_add(i_set((int32_t)start[1]), steps[1].to_lanes);
    for (int32_t *offsets = run->offsets; offsets < run->offsets + n; offsets += STEP) {
        Ints found[STEP / LANES];
        UNROLLED (k, STEP / LANES) {
            Ints column = i_mul_add(i_shift_right(x, NN_WARP_RUN_BITS), i_set(step), i_set(0));
            found[k] = i_mul_add(i_shift_right(y, NN_WARP_RUN_BITS), i_set(stride), column);
            x = i_add(x, steps[0].to_next);
            y = i_add(y, steps[1].to_next);
        }
        UNROLLED (k, STEP / LANES)
            i_store(offsets + k * LANES, found[k]);
    }
    /* The last step repeats the first sample, rather than reach past the line. */
    UNROLLED (k, STEP / LANES)
        i_store(run->offsets + n + k * LANES, i_set(run->offsets[0]));
}

NN_INLINE void fetch(const uint8_t *const rows[2], size_t bytes, Run *run, size_t n)
{
    uint8_t *to = run->taps;
    for (const int32_t *offsets = run->offsets; offsets < run->offsets + n; offsets += STEP) {
        UNROLLED (part, STEP / 4) {
            /* With the loads first, the compiler may pair the stores. */
            uint64_t taps[2][4] = {0};
            UNROLLED (k, 4)
                UNROLLED (row, 2)
                    memcpy(&taps[row][k], rows[row] + offsets[4 * part + k], bytes);
            UNROLLED (row, 2)
                UNROLLED (k, 4)
                    memcpy(to + (row * STEP + 4 * part + k) * bytes, &taps[row][k], bytes);
        }
        to += 2 * STEP * bytes;
    }
}

NN_INLINE Shorts between(Shorts from, Shorts to, Shorts fraction)
{
    return s_add(from, s_mul_fraction(s_sub(to, from), fraction));
}

NN_INLINE void blend(const uint32_t start[2], const Steps steps[2], NnWarpForm form,
                     const uint8_t *taps, int16_t *out[3], size_t n)
{
    const size_t bytes = nn_warp_reach(form);
    Shorts fractions[2];
    UNROLLED (axis, 2)
        fractions[axis] = s_add(s_set((int16_t)start[axis]), steps[axis].fractions_to_lanes);
    for (size_t i = 0; i < n; i += STEP, taps += 2 * STEP * bytes) {
        Shorts levels[3][STEP / GROUP];
        UNROLLED (group, STEP / GROUP) {
            const Shorts across = s_shift_down(fractions[0], 1),
                         down = s_shift_down(fractions[1], 1);
            Shorts fields[2][8];
            UNROLLED (row, 2)
                s_load_byte_fields(taps + (row * STEP + group * GROUP) * bytes, bytes, fields[row]);
            UNROLLED (c, (size_t)form.count) {
                const size_t left = c * form.gap, right = left + form.step;
                levels[c][group] =
                    between(between(fields[0][left], fields[0][right], across),
                            between(fields[1][left], fields[1][right], across), down);
            }
            UNROLLED (axis, 2)
                fractions[axis] = s_add(fractions[axis], steps[axis].fractions_to_next);
        }
        UNROLLED (c, (size_t)form.count) {
            UNROLLED (group, STEP / GROUP)
                s_store(out[c] + group * GROUP, s_sub(levels[c][group], s_set(128 * NN_LEVEL_ONE)));
            out[c] += STEP;
        }
    }
}

/* It takes copies of its arguments, which the compiler knows that no store changes. */
NN_INLINE void warp_form(NnWarpPatch patch, NnWarpForm form, NnLevels levels)
{
    const Steps steps[2] = {steps_of(&patch.x), steps_of(&patch.y)};
    const uint8_t *const rows[2] = {patch.plane, patch.plane + patch.stride};
    Run run;
    for (size_t row = 0; row < levels.height; row++) {
        NnLevels line = nn_levels_part(&levels, row, 1);
        for (size_t first = 0; first < levels.width; first += NN_WARP_RUN) {
            const size_t n = NN_MIN(NN_WARP_RUN, levels.width - first);
            const uint32_t start[2] = {nn_warp_run_start(&patch.x, first, row),
                                       nn_warp_run_start(&patch.y, first, row)};
            locate(start, steps, patch.stride, form.step, &run, n);
            fetch(rows, nn_warp_reach(form), &run, n);
            blend(start, steps, form, run.taps, line.rows, n);
        }
    }
}

static void warp(const NnWarpPatch *patch, const NnLevels *levels)
{
#define WARP_IF(own_step, own_count, own_gap)                                                      \
    if (patch->form.step == (own_step) && patch->form.count == (own_count))                        \
        warp_form(*patch,                                                                          \
                  (NnWarpForm){.step = (own_step), .count = (own_count), .gap = (own_gap)},        \
                  *levels);
    NN_WARP_FORMS(WARP_IF)
}

void NN_ISA_NAME(nn_warp_kernels)(NnImageKernels *kernels)
{
    kernels->warp = warp;
}
