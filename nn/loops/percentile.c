#include "nn/loops/percentile.h"

#include <string.h>

#include "nn/loops/keys.h"

#define DIGIT_BITS 11
#define DIGITS (1 << DIGIT_BITS)
/* Each percentile lies between two ranks. */
#define RANKS 4

typedef struct {
    uint64_t keys[NN_BLOCK];
    uint32_t counts[RANKS][DIGITS];
} Scratch;

size_t nn_percentiles_scratch_bytes(void)
{
    return sizeof(Scratch);
}

/* Counts the digit at `shift` of the keys whose higher bits are `prefix`. */
static void count_digits(const uint64_t *keys, size_t n, uint64_t prefix, int shift, int bits,
                         uint32_t *counts)
{
    for (size_t i = 0; i < n; i++) {
        uint64_t digit = (keys[i] >> shift) - (prefix << bits);
        if (digit >> bits == 0)
            counts[digit]++;
    }
}

static void select_keys(const NnPort *port, const void *tensor, size_t at, size_t n,
                        size_t ranks[RANKS], uint64_t found[RANKS], Scratch *scratch)
{
    for (int shift = 8 * (int)port->size; shift > 0;) {
        int bits = NN_MIN(DIGIT_BITS, shift), shared[RANKS];
        shift -= bits;
        for (int r = 0; r < RANKS; r++)
            shared[r] = r && found[r] == found[r - 1] ? shared[r - 1] : r;
        memset(scratch->counts, 0, sizeof scratch->counts);
        for (size_t done = 0; done < n; done += NN_BLOCK) {
            NnPiece piece = {at + done, 1, NN_MIN(NN_BLOCK, n - done)};
            nn_order_keys(port, tensor, piece, scratch->keys);
            for (int r = 0; r < RANKS; r++)
                if (shared[r] == r)
                    count_digits(scratch->keys, piece.n, found[r], shift, bits, scratch->counts[r]);
        }
        for (int r = 0; r < RANKS; r++) {
            const uint32_t *counts = scratch->counts[shared[r]];
            uint64_t digit = 0;
            for (; ranks[r] >= counts[digit]; digit++)
                ranks[r] -= counts[digit];
            found[r] = found[r] << bits | digit;
        }
    }
}

void nn_percentiles(const NnKernels *kernels, const NnPort *port, const void *tensor, size_t at,
                    size_t n, const double percents[2], double values[2], void *scratch)
{
    size_t ranks[RANKS];
    uint64_t keys[RANKS] = {0};
    double fractions[2];
    for (size_t i = 0; i < 2; i++) {
        double position = percents[i] / 100 * (double)(n - 1);
        ranks[2 * i] = (size_t)position;
        ranks[2 * i + 1] = NN_MIN(ranks[2 * i] + 1, n - 1);
        fractions[i] = position - (double)ranks[2 * i];
    }
    select_keys(port, tensor, at, n, ranks, keys, scratch);
    for (size_t i = 0; i < 2; i++) {
        double below = nn_key_value(&kernels->doubles, port, keys[2 * i]);
        double above = nn_key_value(&kernels->doubles, port, keys[2 * i + 1]);
        values[i] =
            fractions[i] == 0 || above == below ? below : below + (above - below) * fractions[i];
    }
}
