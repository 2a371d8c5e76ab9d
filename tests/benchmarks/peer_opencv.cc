// SPDX-License-Identifier: LGPL-2.1-or-later
/* OpenCV and the same loop. Arrangement 0 converts and then scales, as most programs do, and 1
 * scales or warps NV12's planes first. */
#include <opencv2/imgproc.hpp>

#include "tests/benchmarks/hiding.h"
#include "tests/benchmarks/normalize_loop.h"

namespace
{
struct Made {
    const FrameJob *job;
    bool scales_first;
    cv::Mat whole, luma, chroma, pixels, tones;
};

cv::Mat srgb_table()
{
    cv::Mat table(1, 256, CV_8U);
    for (int i = 0; i < 256; i++)
        table.data[i] =
            i ? cv::saturate_cast<uint8_t>(255 * (1.055 * std::pow(i / 255.0, 1 / 2.4) - 0.055))
              : 0;
    return table;
}

/* `corner` is where the source starts in the frame, and `share` the pixels that its samples span.
 */
void warp(const FrameJob &job, const cv::Mat &source, cv::Mat &result, cv::Point corner, int share)
{
    const double scale = double{VIEW_SIDE} / job.out_width, c = scale * std::cos(job.angle),
                 s = scale * std::sin(job.angle);
    const double middle = job.out_width / 2.0 / share - 0.5;
    const cv::Matx23d map(c, -s, (job.width / 2.0 - corner.x) / share - 0.5 - (c - s) * middle, s,
                          c, (job.height / 2.0 - corner.y) / share - 0.5 - (s + c) * middle);
    cv::warpAffine(source, result, map, cv::Size(job.out_width, job.out_height) / share,
                   cv::INTER_LINEAR | cv::WARP_INVERSE_MAP);
}

void turn_view(Made &made, uint8_t *frame)
{
    const FrameJob &job = *made.job;
    const cv::Mat luma(job.height, job.width, CV_8UC1, frame),
        chroma(job.height / 2, job.width / 2, CV_8UC2, frame + job.width * job.height);
    if (made.scales_first) {
        warp(job, luma, made.luma, {}, 1);
        warp(job, chroma, made.chroma, {}, 2);
        cv::cvtColorTwoPlane(made.luma, made.chroma, made.pixels, cv::COLOR_YUV2RGB_NV12);
        return;
    }
    const int reach =
        cvCeil(VIEW_SIDE * (std::abs(std::cos(job.angle)) + std::abs(std::sin(job.angle))) / 4) + 1;
    const cv::Rect half(job.width / 4 - reach, job.height / 4 - reach, 2 * reach, 2 * reach);
    cv::cvtColorTwoPlane(luma(cv::Rect(half.tl() * 2, half.size() * 2)), chroma(half), made.whole,
                         cv::COLOR_YUV2RGB_NV12);
    warp(job, made.whole, made.pixels, half.tl() * 2, 1);
}

void *make(const void *data, int arrangement)
{
    const auto *job = static_cast<const FrameJob *>(data);
    cv::setNumThreads(1);
    return arrangement < (job->format == FORMAT_NV12 ? 2 : 1)
               ? new Made{job, arrangement == 1, {}, {}, {}, {}, srgb_table()}
               : nullptr;
}

void run(void *data, const void *input, void *tensor)
{
    Made &made = *static_cast<Made *>(data);
    const FrameJob &job = *made.job;
    auto *frame = static_cast<uint8_t *>(const_cast<void *>(input));
    const cv::Size size(job.out_width, content_height(&job));
    const int filter = job.antialias ? cv::INTER_AREA : cv::INTER_LINEAR;
    if (job.angle != 0) {
        turn_view(made, frame);
    } else if (job.format == FORMAT_BAYER) {
        /* OpenCV names an order by its second row, from the second column. */
        cv::cvtColor(cv::Mat(job.height, job.width, CV_8UC1, frame), made.whole,
                     cv::COLOR_BayerBG2RGB);
        cv::resize(made.whole, made.pixels, size, 0, 0, filter);
        if (!job.is_linear)
            cv::LUT(made.pixels, made.tones, made.pixels);
    } else if (job.format == FORMAT_RGB) {
        made.pixels = cv::Mat(job.height, job.width, CV_8UC3, frame);
    } else if (made.scales_first) {
        cv::resize(cv::Mat(job.height, job.width, CV_8UC1, frame), made.luma, size, 0, 0, filter);
        cv::resize(cv::Mat(job.height / 2, job.width / 2, CV_8UC2, frame + job.width * job.height),
                   made.chroma, size / 2, 0, 0, filter);
        cv::cvtColorTwoPlane(made.luma, made.chroma, made.pixels, cv::COLOR_YUV2RGB_NV12);
    } else {
        if (job.format == FORMAT_YUY2)
            cv::cvtColor(cv::Mat(job.height, job.width, CV_8UC2, frame), made.whole,
                         cv::COLOR_YUV2RGB_YUY2);
        else
            cv::cvtColor(cv::Mat(job.height * 3 / 2, job.width, CV_8UC1, frame), made.whole,
                         job.format == FORMAT_NV12 ? cv::COLOR_YUV2RGB_NV12
                                                   : cv::COLOR_YUV2RGB_I420);
        cv::resize(made.whole, made.pixels, size, 0, 0, filter);
    }
    finish_tensor(&job, made.pixels.data, false, tensor);
}

void release(void *made)
{
    delete static_cast<Made *>(made);
}
} // namespace

const Peer opencv_peer = {make, run, release};

/* INTER_AREA has a fast path for whole ratios, so the means come from whole cells only. */
void opencv_hide(uint8_t *frame, int width, int height, HiddenRect rect, bool blurs)
{
    static cv::Mat cells;
    const cv::Size count(rect.width / rect.cell_side, rect.height / rect.cell_side);
    cv::setNumThreads(1);
    for (const int share : {1, 2}) {
        const cv::Mat plane(height / share, width / share, CV_8UC(share),
                            frame + (share - 1) * width * height);
        cv::Mat part = plane(
            cv::Rect(rect.x / share, rect.y / share, rect.width / share, rect.height / share));
        cv::resize(part(cv::Rect({}, count * (rect.cell_side / share))), cells, count, 0, 0,
                   cv::INTER_AREA);
        cv::resize(cells, part, part.size(), 0, 0, blurs ? cv::INTER_LINEAR : cv::INTER_NEAREST);
    }
}
