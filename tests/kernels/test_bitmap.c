// SPDX-License-Identifier: LGPL-2.1-or-later
/* The kernel that thresholds a map, against its definition, against guard pages. */
#include "tests/support/compare.h"

static void test_binarize(void)
{
    const float threshold = 0.3F;
    const float edges[] = {threshold, nextafterf(threshold, 1), NAN, INFINITY, -INFINITY, 1e-40F};
    FOR_LENGTHS (n, 1) {
        float *x = random_floats(n, -0.4, 1);
        for (size_t i = n % 5; i < n; i += 5)
            x[i] = edges[g_random_int_range(0, G_N_ELEMENTS(edges))];
        for (int side = 0; side < 2; side++) {
            size_t n_bits = NN_ROUND_UP(n, NN_WORD_BITS);
            uint32_t *words = guard_alloc(n_bits / 8, FALSE);
            tables[side].bitmap.binarize(x, n, threshold, words);
            for (size_t i = 0; i < n_bits; i++)
                g_assert_cmpuint(words[i / NN_WORD_BITS] >> i % NN_WORD_BITS & 1, ==,
                                 i < n && x[i] > threshold);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_kernel_test("binarize", test_binarize);
    return g_test_run();
}
