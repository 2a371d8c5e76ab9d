// SPDX-License-Identifier: LGPL-2.1-or-later
/* The core's tracker: its assignment against a search of all, and what holds for any input. */
#include <glib.h>
#include <math.h>
#include <string.h>

#include "nn/track/assignment.h"
#include "nn/track/tracker.h"

#define MOST_SIDE 6

static double least_sum(const float *costs, int n_rows, int n_columns, unsigned taken)
{
    if (!n_rows)
        return 0;
    double least = least_sum(costs + n_columns, n_rows - 1, n_columns, taken);
    for (int i = 0; i < n_columns; i++)
        if (!(taken >> i & 1))
            least = fmin(least, costs[i] + least_sum(costs + n_columns, n_rows - 1, n_columns,
                                                     taken | 1U << i));
    return least;
}

static void test_assignment_is_the_best(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 3000; round++) {
        int n_rows = g_rand_int_range(random, 0, MOST_SIDE + 1), columns[MOST_SIDE];
        int n_columns = g_rand_int_range(random, 0, MOST_SIDE + 1);
        float costs[MOST_SIDE * MOST_SIDE];
        /* Few values give many ties. */
        int range = round % 2 ? 3 : 1000;
        for (size_t i = 0; i < G_N_ELEMENTS(costs); i++)
            costs[i] = (float)g_rand_int_range(random, -range, range / 3 * (round % 3));
        g_assert_cmpint(nn_assign(costs, n_rows, n_columns, columns, NULL), ==, NN_OK);
        double sum = 0;
        unsigned taken = 0;
        for (int row = 0; row < n_rows; row++) {
            if (columns[row] < 0)
                continue;
            g_assert_true(columns[row] < n_columns && !(taken >> columns[row] & 1));
            g_assert_cmpfloat(costs[row * n_columns + columns[row]], <, 0);
            taken |= 1U << columns[row];
            sum += costs[row * n_columns + columns[row]];
        }
        g_assert_cmpfloat(sum, ==, least_sum(costs, n_rows, n_columns, 0));
    }
}

/* Numbers the tracks from 0, and checks that each ends once. */
typedef struct {
    NnTracker tracker;
    GByteArray *has_ended;
    int n_open;
} Counted;

static int64_t on_start(void *data, int detection, double *first_seen)
{
    Counted *counted = data;
    counted->n_open++;
    return g_byte_array_append(counted->has_ended, &(guint8){FALSE}, 1)->len - 1;
}

static void on_end(void *data, int64_t number)
{
    Counted *counted = data;
    g_assert_false(counted->has_ended->data[number]);
    counted->has_ended->data[number] = TRUE;
    counted->n_open--;
}

static void update(Counted *counted, const NnTrackSettings *settings, NnTrackInput input,
                   NnTrackMatch *matches)
{
    g_assert_cmpint(nn_tracker_update(&counted->tracker, settings, &input,
                                      (NnTrackListener){on_start, on_end, counted}, matches, NULL),
                    ==, NN_OK);
    for (int i = 0; i < input.count; i++)
        g_assert_true(matches[i].track < 0 || !counted->has_ended->data[matches[i].track]);
}

static void finish(Counted *counted)
{
    nn_tracker_expire(&counted->tracker, INFINITY, (NnTrackListener){on_start, on_end, counted});
    g_assert_cmpint(counted->n_open, ==, 0);
    nn_tracker_clear(&counted->tracker);
    g_byte_array_unref(counted->has_ended);
}

static double any_number(GRand *random, double usual)
{
    static const double odd[] = {0, -1, 1e-300, 1e-11, 1e11, 1e300, INFINITY, -INFINITY, NAN};
    return g_rand_int_range(random, 0, 12) ? g_rand_double(random) * usual
                                           : odd[g_rand_int_range(random, 0, G_N_ELEMENTS(odd))];
}

static void test_any_input_gives_distinct_tracks_and_finite_velocities(void)
{
    static const double steps[] = {0.03, 0.03, 0.03, 0.1, 0, -0.5, 1e-9, 1.5, 1e6};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    NnTrackSettings settings = {.start_score = 0.6, .max_lost_time = 2e6, .max_exit_time = 1};
    Counted counted = {.has_ended = g_byte_array_new()};
    int64_t n_carried_on = 0;
    double time = 0;
    for (int round = 0; round < 3000; round++) {
        NnObservation detections[8];
        NnTrackMatch matches[8];
        int count = g_rand_int_range(random, 0, 9);
        int64_t first_new = counted.has_ended->len;
        settings.confirm_time = round / 500 % 2 ? 0.2 : NAN;
        for (int i = 0; i < count; i++)
            detections[i] =
                (NnObservation){.box = {.center = {any_number(random, 99), any_number(random, 99)},
                                        .sides = {any_number(random, 50), any_number(random, 50)}},
                                .score = any_number(random, 1),
                                .class = g_rand_boolean(random)};
        time += steps[g_rand_int_range(random, 0, G_N_ELEMENTS(steps))];
        update(&counted, &settings,
               (NnTrackInput){
                   time, detections, count, {{50, 50}, {100, 100}}, {.measured_since = INFINITY}},
               matches);
        for (int i = 0; i < count; i++) {
            g_assert_true(matches[i].track >= -1 && matches[i].track < counted.has_ended->len);
            g_assert_true(isfinite(matches[i].velocity[0] + matches[i].velocity[1]));
            for (int k = 0; k < i && matches[i].track >= 0; k++)
                g_assert_cmpint(matches[i].track, !=, matches[k].track);
            n_carried_on += matches[i].track >= 0 && matches[i].track < first_new;
        }
    }
    g_assert_cmpint(n_carried_on, >, 100);
    finish(&counted);
}

/* One object stays, while others come and go and their tracks would wait for ever. */
static void test_a_full_tracker_drops_the_longest_lost(void)
{
    enum { COUNT = 33 };
    NnTrackSettings settings = {.max_lost_time = 1e10, .max_exit_time = 1e10};
    Counted counted = {.has_ended = g_byte_array_new()};
    for (int round = 0; round < 50; round++) {
        NnObservation detections[COUNT];
        NnTrackMatch matches[COUNT];
        for (int i = 0; i < COUNT; i++)
            detections[i] =
                (NnObservation){.box = {.center = {100 * i, i ? 100 * round : 0}, .sides = {9, 9}},
                                .class = i ? round : 0};
        update(&counted, &settings, (NnTrackInput){round, detections, COUNT}, matches);
        g_assert_cmpint(matches[0].track, ==, 0);
        g_assert_cmpint(matches[COUNT - 1].track, ==, (round + 1) * (COUNT - 1));
        g_assert_cmpint(counted.n_open, ==, MIN(counted.has_ended->len, NN_MAX_TRACKS));
    }
    finish(&counted);
}

/* As in a live pipeline, each result comes with a later picture, in which things have moved on by
 * more than their width. A white one runs alone, and then a black one takes its lane beside it. */
static void test_colours_are_sought_where_a_late_result_has_moved_to(void)
{
    enum { WIDTH = 320, HEIGHT = 60, SIDE = 20, STEP = 8, LAG = 3, CHANGE = 15 };
    static uint8_t pixels[HEIGHT][WIDTH];
    const NnFrameFormat format = {WIDTH, HEIGHT, NN_PIXELS_GRAY, {{.step = 1}}, 8};
    const NnFrame frame = {{pixels[0]}, {WIDTH}};
    NnTrackKernels kernels;
    nn_track_kernels_init(&kernels, NN_SIMD_NONE);
    const NnTrackPicture picture = {&kernels, &format, &frame, {0, 0, WIDTH, HEIGHT}, {1, 1}};
    const NnTrackSettings settings = {.max_lost_time = 4, .max_exit_time = 4};
    Counted counted = {.has_ended = g_byte_array_new()};
    NnTrackMatch matches[2];
    for (int i = 0; i <= CHANGE + 5; i += i == CHANGE - 1 ? 6 : 1) {
        const int count = 1 + (i > CHANGE), tops[] = {i > CHANGE ? 26 : 10, 6};
        NnObservation detections[2];
        memset(pixels, 128, sizeof pixels);
        for (int k = 0; k < count; k++) {
            detections[k] =
                (NnObservation){{{STEP * i + SIDE / 2.0, tops[k] + SIDE / 2.0}, {SIDE, SIDE}}, 1};
            for (int y = tops[k]; y < tops[k] + SIDE; y++)
                memset(&pixels[y][(ptrdiff_t)STEP * (i + LAG)], k ? 0 : 255, SIDE);
        }
        update(&counted, &settings,
               (NnTrackInput){i / 10.0,
                              detections,
                              count,
                              {{WIDTH / 2.0, HEIGHT / 2.0}, {WIDTH, HEIGHT}},
                              .picture = &picture,
                              .lag = LAG / 10.0},
               matches);
        g_assert_cmpint(matches[0].track, ==, 0);
    }
    finish(&counted);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/track/assignment", test_assignment_is_the_best);
    g_test_add_func("/track/any-input", test_any_input_gives_distinct_tracks_and_finite_velocities);
    g_test_add_func("/track/full", test_a_full_tracker_drops_the_longest_lost);
    g_test_add_func("/track/late", test_colours_are_sought_where_a_late_result_has_moved_to);
    return g_test_run();
}
