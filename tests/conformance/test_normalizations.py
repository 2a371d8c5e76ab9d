# SPDX-License-Identifier: LGPL-2.1-or-later
"""The normalizations against their formulas in double."""

import numpy as np
import pytest
from elements import Refused, apply, element, run, tensors
from formats import FLOAT32, NAMES, Format, some_format, some_shape


def along(values, axis, rank):
    return np.reshape(values, [-1 if i == axis else 1 for i in range(rank)])


def standardize(x, axes, epsilon=1e-5):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + epsilon)


def weights(rng, shape):
    return rng.uniform(-2, 2, shape), rng.uniform(-1, 1, shape)


def by_groups(x, axis, groups):
    moved = np.moveaxis(x, axis, 0)[None] if axis == 0 else np.moveaxis(x, axis, 1)
    result = standardize(moved.reshape(len(moved), groups, -1), 2).reshape(moved.shape)
    return result[0] if axis == 0 else np.moveaxis(result, 1, axis)


# Each gives an element, its properties and the exact result.
def batchnorm(rng, x, axis):
    gamma, beta = weights(rng, x.shape[axis])
    mean = np.nanmedian(x) + rng.normal(size=x.shape[axis])
    variance = rng.uniform(0.1, 4, x.shape[axis])
    g, b, m, v = (along(p, axis, x.ndim) for p in (gamma, beta, mean, variance))
    given = dict(gamma=gamma, beta=beta, mean=mean, variance=variance)
    return "nnbatchnorm", given, (x - m) / np.sqrt(v + 1e-5) * g + b


def batch_statistics(rng, x, axis):
    gamma, beta = weights(rng, x.shape[axis])
    exact = standardize(x, tuple(i for i in range(x.ndim) if i != axis))
    exact = exact * along(gamma, axis, x.ndim) + along(beta, axis, x.ndim)
    return "nnbatchnorm", dict(statistics="batch", gamma=gamma, beta=beta), exact


def layernorm(rng, x, axis):
    exact = standardize(x, tuple(range(axis, x.ndim)))
    if rng.random() < 0.3 or x.size > 20000:
        return "nnlayernorm", {}, exact
    params_axis = int(rng.integers(x.ndim)) if rng.random() < 0.4 else None
    gamma, beta = weights(rng, x.shape[axis if params_axis is None else params_axis :])
    return (
        "nnlayernorm",
        dict(params_axis=params_axis, gamma=gamma, beta=beta),
        exact * gamma + beta,
    )


def rmsnorm(rng, x, axis):
    gamma = weights(rng, x.shape[axis:])[0] if x.size <= 20000 else 1.5
    squares = np.mean(x * x, tuple(range(axis, x.ndim)), keepdims=True)
    return "nnrmsnorm", dict(gamma=gamma), x / np.sqrt(squares + 1e-5) * gamma


def instancenorm(rng, x, axis):
    gamma, beta = weights(rng, x.shape[axis])
    exact = by_groups(x, axis, x.shape[axis]) * along(gamma, axis, x.ndim) + along(
        beta, axis, x.ndim
    )
    return "nninstancenorm", dict(gamma=gamma, beta=beta), exact


def groupnorm(rng, x, axis):
    channels = x.shape[axis]
    groups = int(rng.choice([n for n in range(1, channels + 1) if channels % n == 0]))
    gamma, beta = weights(rng, rng.choice([groups, channels]))
    g, b = (along(np.repeat(p, channels // len(p)), axis, x.ndim) for p in (gamma, beta))
    return (
        "nngroupnorm",
        dict(groups=groups, gamma=gamma, beta=beta),
        by_groups(x, axis, groups) * g + b,
    )


def lpnorm(rng, x, axis):
    p = int(rng.integers(1, 3))
    return "nnlpnorm", dict(p=p), x / np.maximum(np.linalg.norm(x, p, axis, keepdims=True), 1e-12)


def lrn(rng, x, axis):
    size, alpha, bias = int(rng.integers(1, 8)), rng.uniform(0, 2), rng.uniform(0.5, 2)
    beta = rng.choice([0.75, 0.5, rng.uniform(0, 1.5)])
    squares = np.moveaxis(x * x, axis, 0)
    sums = [
        squares[max(c - (size - 1) // 2, 0) : c + size // 2 + 1].sum(0) for c in range(len(squares))
    ]
    exact = x / (bias + alpha / size * np.moveaxis(np.array(sums), 0, axis)) ** beta
    return "nnlrn", dict(size=size, alpha=alpha, beta=beta, bias=bias), exact


def softmax(rng, x, axis):
    log = bool(rng.integers(2))
    shifted = x - x.max(axis, keepdims=True)
    exact = shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))
    return "nnsoftmax", dict(log=log), exact if log else np.exp(exact)


def minmax(rng, x, axis):
    low, high = (
        (0, 100)
        if rng.random() < 0.5 or not np.isfinite(x).all()
        else (rng.uniform(0, 30), rng.uniform(70, 100))
    )
    least = rng.choice([0, 5])
    rows = x.reshape(len(x), -1)
    ends = np.percentile(rows, [low, high], 1) if low else (rows.min(1), rows.max(1))
    span = np.maximum(ends[1] - ends[0], least)[:, None]
    exact = np.where(span == 0, 0, np.clip((rows - ends[0][:, None]) / span, 0, 1)).reshape(x.shape)
    return (
        "nnminmax",
        dict(axis=None, low_percentile=low, high_percentile=high, min_span=least),
        exact,
    )


CLAMPED = [batchnorm, batch_statistics, layernorm, rmsnorm, instancenorm, groupnorm]
ALL = [*CLAMPED, lpnorm, lrn, softmax, minmax]


def check(rng, operator, stored, axis, source, target, labels="", tolerance=None):
    name, properties, exact = operator(rng, source.real(stored), axis)
    if operator in CLAMPED and rng.random() < 0.3:
        properties |= dict(clamp_min=0, clamp_max=1.5)
        exact = np.clip(exact, 0, 1.5)
    axes = {} if labels else {"axis": axis - stored.ndim * int(rng.integers(2))}
    launch = element(name, **axes | properties | source.as_input | target.as_output)
    got = apply(launch, stored, labels=labels, writable=bool(rng.integers(2))).tensor
    target.check(got, exact, note=f"{stored.shape} {source} {launch[:300]}", tolerance=tolerance)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("operator", ALL)
def test_every_rank_and_axis(rng, operator, name):
    for rank in range(1, 9):
        for axis in range(rank) if name == "float32" else [int(rng.integers(rank))]:
            source = some_format(rng, name)
            target = some_format(rng, name if rng.random() < 0.6 else rng.choice(NAMES))
            stored = source.store(rng.normal(0.5, 2, some_shape(rng, rank, 3000)))
            loose = 1e-9 if target.dtype == "float64" and source.scale else None
            check(rng, operator, stored, axis, source, target, tolerance=loose)


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
@pytest.mark.parametrize("operator", [batchnorm, batch_statistics, instancenorm, groupnorm, lrn])
def test_pictures_take_their_axis_from_the_layout(rng, operator, layout):
    for name, channels, side in [
        ("float32", 3, 150),
        ("float32", 48, 21),
        ("float32", 530, 17),
        ("int8", 6, 70),
        ("float16", 7, 40),
        ("int16", 3, 60),
    ]:
        shape = (2, channels, side, side + 1) if layout == "nchw" else (2, side, side + 1, channels)
        number = some_format(rng, name)
        check(
            rng,
            operator,
            number.store(rng.normal(0, 2, shape)),
            1 if layout == "nchw" else 3,
            number,
            number,
            f"layout={layout}",
        )


@pytest.mark.parametrize(
    "shape,axis", [((2, 70001), 1), ((3, 5, 1500), 1), ((900, 6), 1), ((700, 40), 0)]
)
@pytest.mark.parametrize("operator", ALL)
def test_a_mean_of_ten_thousand_spreads(rng, operator, shape, axis):
    if shape[axis] > 5000 and operator not in (layernorm, rmsnorm, lpnorm, softmax, minmax):
        shape = shape[::-1]
    for number, tolerance in [(FLOAT32, None), (Format("float64"), 1e-9)]:
        check(
            rng,
            operator,
            number.store(rng.normal(10000, 1, shape)),
            axis,
            number,
            number,
            tolerance=tolerance,
        )


@pytest.mark.parametrize("size", [1e-25, 1e18, 1e36])
@pytest.mark.parametrize("operator", [layernorm, rmsnorm, instancenorm, lpnorm, lrn, minmax])
def test_squares_beyond_float32(rng, operator, size):
    for shape in [(2, 4, 100), (2, 70, 3)]:
        check(rng, operator, FLOAT32.store(rng.normal(0, size, shape)), 1, FLOAT32, FLOAT32)


@pytest.mark.parametrize("odd", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("operator", ALL)
def test_nan_and_infinity_reach_only_what_depends_on_them(rng, operator, odd):
    for shape, axis in [((3, 8, 50), 1), ((3, 50, 8), 2), ((3, 2, 1500), 2)]:
        stored = FLOAT32.store(rng.normal(size=shape))
        stored[1].flat[rng.choice([0, 77])] = odd
        check(rng, operator, stored, axis, FLOAT32, FLOAT32)


def test_an_outlier_first_in_its_block_costs_no_digits(rng):
    stored = FLOAT32.store(rng.normal(size=(4, 1000, 4)))
    stored[:, 0] = 3000
    for operator, axis in [(layernorm, 1), (instancenorm, 2)]:
        check(rng, operator, stored, axis, FLOAT32, FLOAT32)


@pytest.mark.parametrize("value", [3.3, 4e9, -1e19, 1e27])
def test_a_flat_tensor_gives_beta(value):
    for shape, axis in [((2, 4, 100), 1), ((2, 70, 3), 2)]:
        x = np.full(shape, value, "float32")
        for name in ["nnlayernorm", "nninstancenorm", "nnbatchnorm statistics=batch"]:
            got = apply(f"{name} axis={axis} gamma=1.5 beta=0.3", x).tensor
            FLOAT32.check(got, np.full(shape, 0.3), note=name)


@pytest.mark.parametrize("length", [7, 300, 2500])
def test_a_row_unlike_the_one_before_keeps_its_digits(rng, length):
    """A row's sums are first taken about a pivot that suited the row before."""
    means, spreads = rng.choice([0, 0, 2.6, 10000], (60, 1)), rng.choice([0, 1, 1], (60, 1))
    x = FLOAT32.store(rng.normal(means, spreads, (60, length)))
    one, three = (apply(f"nnlayernorm n-threads={n}", x).tensor for n in (1, 3))
    FLOAT32.check(one, standardize(FLOAT32.real(x), 1))
    np.testing.assert_array_equal(one, three)


@pytest.mark.parametrize("shape", [(2, 3, 40), (2, 3, 1100)])
def test_weights_may_span_several_rows(rng, shape):
    x = FLOAT32.store(rng.normal(size=shape))
    gamma, beta = weights(rng, shape[1:])
    got = apply(element("nnlayernorm", axis=2, params_axis=1, gamma=gamma, beta=beta), x).tensor
    FLOAT32.check(got, standardize(FLOAT32.real(x), 2) * gamma + beta)


def test_large_weights_keep_their_digits(rng):
    x = FLOAT32.store(rng.normal(size=(5, 300)))
    gamma, beta = rng.uniform(500, 1000, 300), rng.uniform(-1000, 1000, 300)
    got = apply(element("nnlayernorm", gamma=gamma, beta=beta), x).tensor
    FLOAT32.check(got, standardize(FLOAT32.real(x), 1) * gamma + beta)
    got = apply(
        element("nnbatchnorm", mean=0, variance=1, epsilon=0, gamma=gamma, beta=beta), x
    ).tensor
    FLOAT32.check(got, x * gamma + beta)


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16"])
def test_statistics_are_appended(rng, dtype):
    x = rng.normal(3, 2, (2, 3, 40)).astype(dtype)
    stats = Format("float64" if dtype == "float64" else "float32")
    for launch, axes in [
        ("nnlayernorm", 2),
        ("nnlayernorm axis=1", (1, 2)),
        ("nnbatchnorm axis=1 statistics=batch", (0, 2)),
    ]:
        _, mean, variance = apply(f"{launch} emit-stats=true", x).tensors
        stats.check(mean, x.astype(float).mean(axes))
        stats.check(variance, x.astype(float).var(axes))


@pytest.mark.parametrize("start", [None, (1.0, 4.0)])
@pytest.mark.parametrize("statistics", ["batch", "running"])
def test_running_averages(rng, statistics, start):
    frames = [FLOAT32.store(rng.normal(i, 1 + i, (1, 2, 40 + i // 3))) for i in range(5)]
    frames[2][0, 1, 3] = np.nan
    given = dict(zip(["mean", "variance"], start or [], strict=False))
    steps = [
        step
        for x in frames
        for step in (tensors(x, get="running-mean"), {"get": "running-variance"})
    ]
    launch = element("nnbatchnorm name=e", axis=1, statistics=statistics, smoothing=0.75, **given)
    reply = run(launch, {"get": "running-mean"}, *steps)
    assert reply.values[0] is None
    averages = start and np.array(start)[:, None]
    for i, x in enumerate(map(FLOAT32.real, frames)):
        own = np.array([x.mean((0, 2)), x.var((0, 2))])
        if i != 2:
            averages = own if averages is None else averages * 0.75 + own * 0.25
        read = [
            [float(word) for word in text.split(",")]
            for text in reply.values[1 + 2 * i : 3 + 2 * i]
        ]
        np.testing.assert_allclose(read, averages, 1e-5, 1e-5)
        mean, variance = (own if statistics == "batch" else averages)[:, :, None]
        FLOAT32.check(reply.outputs[i].tensor, (x - mean) / np.sqrt(variance + 1e-5))


@pytest.mark.parametrize("dtype", ["float32", "float16", "uint16"])
def test_percentiles_of_large_pictures(rng, dtype):
    """Smooth, full of ties, and with values where a sample of them doesn't look."""
    n = 20 * 1024 + 1023
    hidden = np.where(np.arange(n) < 20 * 1024, 50, rng.uniform(100, 900, n))
    x = np.array(
        [rng.uniform(0, 900, n), rng.integers(0, 4, n), np.sort(rng.normal(400, 9, n)), hidden]
    ).astype(dtype)
    for low, high in [(0, 99), (0.001, 100), (1, 50), (24.99, 75.01), (40, 99.999)]:
        launch = element("nnminmax", low_percentile=low, high_percentile=high, dtype="float32")
        ends = np.percentile(x.astype(float), [low, high], 1, keepdims=True)
        exact = np.where(ends[1] > ends[0], np.clip((x - ends[0]) / (ends[1] - ends[0]), 0, 1), 0)
        FLOAT32.check(apply(launch, x).tensor, exact)


def test_minmax_follows_a_smoothed_range():
    frames = [
        np.array([row], "float32")
        for row in ([0, 5, 10], [10, 15, 30], [np.nan, 10, 20], [5, 12.5, 20])
    ]
    got = [each.tensor[0] for each in run("nnminmax smoothing=0.5", *map(tensors, frames)).outputs]
    np.testing.assert_allclose(
        got, [[0, 0.5, 1], [1 / 3, 2 / 3, 1], [np.nan, 1 / 3, 1], [0, 0.5, 1]], 1e-6, 1e-6
    )


@pytest.mark.parametrize(
    "dtype", ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
)
def test_cast_is_exact(rng, dtype):
    number = Format(dtype, 0.25, 3)
    for source in ["float16", "float32", "float64"]:
        x = np.concatenate([np.arange(-300, 300) / 8, rng.normal(0, 9000, 67), [np.nan]]).astype(
            source
        )
        got = apply(element("nncast", **number.as_output), x).tensor
        np.testing.assert_array_equal(got, number.store(x.astype(float)))
        np.testing.assert_array_equal(
            apply(element("nncast", **number.as_input, dtype="float64"), got).tensor,
            number.real(got),
        )
    limits = np.iinfo(dtype)
    got = apply(f"nncast dtype={dtype}", np.array([np.inf, -np.inf, 1e30, -1e30], "float32")).tensor
    assert got.tolist() == [limits.max, limits.min] * 2


def test_cast_keeps_every_half_and_all_64_bits(rng):
    halves = np.arange(65536, dtype="uint16").view("float16")
    np.testing.assert_array_equal(
        apply("nncast dtype=float32", halves).tensor, halves.astype("float32")
    )
    for dtype in ["float32", "float64"]:
        x = (rng.normal(size=3000) * 10.0 ** rng.integers(-9, 6, 3000)).astype(dtype)
        np.testing.assert_array_equal(apply("nncast dtype=float16", x).tensor, x.astype("float16"))
    assert apply("nncast dtype=uint64", np.array([2**62 + 1, -5], "int64")).tensor.tolist() == [
        2**62 + 1,
        0,
    ]
    assert apply(
        "nncast dtype=int64", np.array([2**62 + 1, 2**64 - 1], "uint64")
    ).tensor.tolist() == [2**62 + 1, 2**63 - 1]


@pytest.mark.parametrize(
    "launch,dtype,values,expected",
    [
        ("nncast dtype=int8", "float32", [0.5, 1.5, 2.5, -2.5, 300], [0, 2, 2, -2, 127]),
        ("nnlayernorm", "float32", [65536, 65538, 65541], [-1.13555, -0.16222, 1.29777]),
        ("nninstancenorm axis=0", "float16", [[-500, 500] * 500], [[-1, 1] * 500]),
        ("nnbatchnorm axis=0 mean=2 variance=0 epsilon=1e-4", "float32", [3], [100]),
        ("nnlayernorm epsilon=0", "float32", [1, 3], [-1, 1]),
        ("nnlrn axis=0 size=2 alpha=2 beta=1", "float32", [1, 2, 3], [1 / 6, 1 / 7, 3 / 10]),
        ("nnminmax", "uint16", [[8000, 8050, 8200]], [[0, 0.25, 1]]),
        ("nnminmax", "float32", [[7, 7, 7]], [[0, 0, 0]]),
        ("nnlpnorm", "float32", [0, 0, 0], [0, 0, 0]),
        ("nnlpnorm epsilon=0", "float32", [3e-30, 4e-30], [0.6, 0.8]),
        (
            "nnmath function=rsqrt",
            "float32",
            [2, 3, 1e-3, 7, 11],
            np.array([2, 3, 1e-3, 7, 11]) ** -0.5,
        ),
    ],
)
def test_known_values(launch, dtype, values, expected):
    np.testing.assert_allclose(apply(launch, np.array(values, dtype)).tensor, expected, 1e-5, 1e-5)


def test_long_sums():
    plane = np.resize(np.arange(197, 204, dtype="float32"), (1, 1080 * 1918))
    _, mean, variance = apply("nnlayernorm emit-stats=true", plane).tensors
    np.testing.assert_allclose([mean[0], variance[0]], [200, 4], 1e-6)


def test_an_integer_output_takes_its_scale_from_downstream_or_the_input():
    x = np.array([[-64, 0, 64]], "int8")
    labels = "quant-scale=0.0625,zero-point=0"
    own = apply("nnlayernorm dtype=int8", x, labels=labels)
    assert (own.tensor.tolist(), own.caps["quant-scale"]) == ([[-20, 0, 20]], 0.0625)
    theirs = apply(
        "nnlayernorm ! capsfilter caps=other/tensors,types=uint8,quant-scale=0.125,zero-point=100",
        x,
        labels=labels,
    )
    assert theirs.tensor.tolist() == [[90, 100, 110]]
    assert apply("nnlayernorm", x, labels=labels).tensor.dtype == "float32"
    with pytest.raises(Refused, match="int8 output needs a scale"):
        apply("nnlayernorm ! capsfilter caps=other/tensors,types=int8", x, labels=labels)
