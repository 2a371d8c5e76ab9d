/* The normalizations and the other operators. */
#include <math.h>
#include <stdio.h>

#include "tests/benchmarks/race.h"
#include "tests/support/rig.h"

typedef struct {
    NormJob norm;
    size_t count;
    const char *type;
    float rarity; /* Of a high score, for a detector. */
} Job;

static void fill(const void *data, void *input, int seed)
{
    const Job *job = data;
    guint32 random = seed;
    for (size_t i = 0; i < job->count; i++) {
        float value = (float)((random = random * 1664525 + 1013904223) >> 8) / (1 << 24);
        if (g_str_equal(job->type, "int8"))
            ((guint8 *)input)[i] = random >> 24;
        else if (job->rarity)
            ((float *)input)[i] = i < 4 * 8400 || value > 1 - job->rarity ? value : value / 10;
        else
            ((float *)input)[i] = 4 * value - 1.5F;
    }
}

static gboolean agree(const void *job, const void *ours, const void *theirs, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(float); i++)
        if (!(fabsf(((const float *)ours)[i] - ((const float *)theirs)[i]) < 0.01))
            return FALSE;
    return TRUE;
}

static Times race_tensor(const char *line, Job *job, const char *dimensions, const char *labels,
                         const Peer *peer)
{
    g_auto(GStrv) sizes = g_strsplit(dimensions, ":", -1);
    job->count = 1;
    for (char **size = sizes; *size; size++)
        job->count *= g_ascii_strtoull(*size, NULL, 10);
    g_autofree char *caps =
        g_strdup_printf(TENSORS("%s", "%s") "%s", job->type, dimensions, labels);
    return run_race(&(Race){line,
                            caps,
                            job->count * (g_str_equal(job->type, "int8") ? 1 : 4),
                            fill,
                            job,
                            {&memcpy_peer, peer},
                            agree});
}

double time_line(const char *line, const char *dimensions)
{
    return race_tensor(line, &(Job){.type = "float32"}, dimensions, "", NULL).ours;
}

static char *repeated(const char *number, int count)
{
    GString *list = g_string_new(number);
    while (--count)
        g_string_append_printf(list, ",%s", number);
    return g_string_free(list, FALSE);
}

static void measure_norm(NormJob norm, const char *type, gboolean with_peer, Tally *tally)
{
    static const char *const names[] = {"Batch", "Instance", "Group", "Local response", "Layer"};
    static const char *const elements[] = {"nnbatchnorm mean=0.5 variance=2", "nninstancenorm",
                                           "nngroupnorm", "nnlrn", "nnlayernorm"};
    g_autofree char *gamma = repeated("1.5", norm.channels),
                    *beta = repeated("0.25", norm.channels);
    g_autoptr(GString) line = g_string_new(elements[norm.norm]);
    g_string_append_printf(line, " dtype=%s", type);
    if (norm.norm != NORM_LRN)
        g_string_append_printf(line, " gamma=%s beta=%s", gamma, beta);
    if (norm.norm == NORM_GROUP)
        g_string_append_printf(line, " groups=%d", norm.groups);
    g_autofree char *dimensions =
        norm.norm == NORM_LAYER ? g_strdup_printf("%d:%d", norm.channels, norm.height)
        : norm.nhwc ? g_strdup_printf("%d:%d:%d:1", norm.channels, norm.width, norm.height)
                    : g_strdup_printf("%d:%d:%d:1", norm.width, norm.height, norm.channels);
    const Peer *peer = NULL;
#if defined(HAVE_ONEDNN)
    peer = with_peer ? &onednn_peer : NULL;
#endif
    Job job = {norm, .type = type};
    Times times = race_tensor(
        line->str, &job, dimensions,
        norm.nhwc ? ",layout=nhwc,quant-scale=0.05" : ",layout=nchw,quant-scale=0.05", peer);
    if (norm.norm == NORM_LAYER)
        printf("| Layer | %dx%d |", norm.height, norm.channels);
    else
        printf("| %s%s | 1x%dx%dx%d %s |", names[norm.norm], with_peer ? "" : ", int8",
               norm.channels, norm.height, norm.width, norm.nhwc ? "NHWC" : "NCHW");
    printf(" %.3f | %.2f |", times.ours * 1e9 / (double)job.count, times.ours / times.peers[0]);
    print_ratio(tally, times.peers[1], times.ours);
    printf("\n");
}

static void measure_norms(const char *title, const NormJob *shapes, size_t n_shapes,
                          gboolean with_layers)
{
    Tally onednn = {0};
    printf("\n## %s\n\n| Operator | Shape | ns an element | Ours / memcpy | oneDNN / ours |\n| --- "
           "| --- | --- | --- | --- |\n",
           title);
    for (int kind = NORM_BATCH; kind <= NORM_LAYER; kind++) {
        for (size_t i = 0; i < 2 * n_shapes; i++) {
            NormJob norm = shapes[i / 2];
            norm.norm = kind == NORM_LAYER ? NORM_BATCH : kind;
            norm.nhwc = i % 2;
            measure_norm(norm, kind == NORM_LAYER ? "int8" : "float32", kind != NORM_LAYER,
                         &onednn);
        }
    }
    for (int i = 0; i < 2 && with_layers; i++)
        measure_norm((NormJob){NORM_LAYER, i ? 512 : 768, i ? 1 : 197}, "float32", TRUE, &onednn);
    print_tally("oneDNN", &onednn);
}

static void measure_operators(void)
{
    static const struct {
        const char *line, *dimensions;
        float rarity;
    } rows[] = {
        {"nnrmsnorm", "768:197"},
        {"nnlpnorm", "768:197"},
        {"nnsoftmax", "768:197"},
        {"nnsoftmax axis=1", "256:256:21:1"},
        {"nnminmax", "640:640:3:1"},
        {"nnminmax low-percentile=1 high-percentile=99", "640:640:3:1"},
        {"nncast dtype=int8 quant-scale=0.05", "640:640:3:1"},
        {"nntranspose perm=0,2,3,1", "640:640:3:1"},
        {"nntranspose perm=0,3,1,2", "3:640:640:1"},
        {"nntranspose perm=0,2,3,1", "112:112:64:1"},
        {"nntranspose perm=0,3,1,2", "64:112:112:1"},
        {"nnreshape shape=-1", "640:640:3:1"},
        {"nnresize width=1280 height=720", "128:128:3:1"},
        {"nndetect format=yolov8 normalized=true", "8400:84:1", 1e-4F},
        {"nndetect format=yolov8 normalized=true", "8400:84:1", 1},
    };
    printf("\n## Other operators, on float32\n\n| Element | Dimensions | ns an element | Ours / "
           "memcpy |\n| --- | --- | --- | --- |\n");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Job job = {.type = "float32", .rarity = rows[i].rarity};
        Times times = race_tensor(rows[i].line, &job, rows[i].dimensions, "", NULL);
        printf("| `%s`%s | %s | %.3f | %.2f |\n", rows[i].line,
               job.rarity == 1 ? ", every box over the threshold" : "", rows[i].dimensions,
               times.ours * 1e9 / (double)job.count, times.ours / times.peers[0]);
    }
}

void measure_tensors(void)
{
    static const NormJob usual[] = {{0, 64, 112, 112, 32}, {0, 3, 640, 640, 1}},
                         others[] = {{0, 48, 160, 160, 8}, {0, 96, 80, 80, 32}};
    if (is_wanted("norms"))
        measure_norms("Normalizations", usual, G_N_ELEMENTS(usual), TRUE);
    if (is_wanted("channels"))
        measure_norms("Other channel counts", others, G_N_ELEMENTS(others), FALSE);
    if (is_wanted("operators"))
        measure_operators();
}
