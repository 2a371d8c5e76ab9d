// SPDX-License-Identifier: LGPL-2.1-or-later
/* The layout is done in the picture as it is shown, which the orientation tag may turn. */
#include "ext/overlay/captions.h"

#include <math.h>
#include <stdlib.h>

#include "ext/overlay/shapes.h"

/* Avoiding overlaps costs the square of the count, and so many can't be read anyway. */
#define MAX_LAID_OUT 300
/* How many of its own heights a caption may move from its box. */
#define MAX_STEPS 6
/* The label, " #", 19 digits and the score. */
#define MAX_WORDS 24
/* At this share of a detected line's height, its caption is about as long as the line. */
#define FONT_PER_LINE_HEIGHT 0.6

typedef struct {
    const GstNnClass *class;
    gint64 track;
    GstNnColor color;
    double max_font_pixels;
} Line;

/* An object's own label stands on its box, and its second labels hang below that. */
typedef struct {
    NnRect box;               /* It has no width for the frame's block. */
    GstNnRotatedBox text_box; /* Of an object that has text. Otherwise it has no width. */
    guint first_line, n_lines;
    gboolean is_brief; /* Its full form would cover a neighbour's. */
    NnRect place;
    gboolean is_displaced;
} Block;

struct GstNnCaptions {
    GstNnCanvas *canvas;
    const GstNnStyle *style;
    NnRect shown;
    NnCoordinateMap to_shown, to_frame;
    GArray *blocks, *lines;
    const GstNnClass *text; /* The latest block's. It stands in for the label and the track. */
};

GstNnCaptions *gst_nn_captions_new(GstNnCanvas *canvas, const GstNnStyle *style)
{
    GstNnCaptions *self = g_new(GstNnCaptions, 1);
    NnRect frame = canvas->bounds;
    *self = (GstNnCaptions){
        .canvas = canvas,
        .style = style,
        .shown = nn_direction_turn(style->direction).transpose ? nn_rect_transposed(frame) : frame,
        .to_shown = gst_nn_map_of_direction(style->direction, frame.width, frame.height),
        .blocks = g_array_new(FALSE, FALSE, sizeof(Block)),
        .lines = g_array_new(FALSE, FALSE, sizeof(Line)),
    };
    self->to_frame = gst_nn_map_invert(self->to_shown);
    return self;
}

static NnRect map_rect(NnRect rect, const NnCoordinateMap *map)
{
    return gst_nn_box_to_pixels(gst_nn_box_map(gst_nn_box_of_rect(rect), map));
}

static void add_line(GstNnCaptions *self, Line line)
{
    g_array_append_val(self->lines, line);
    g_array_index(self->blocks, Block, self->blocks->len - 1).n_lines++;
}

static GstNnRotatedBox shown_text_box(const GstNnCaptions *self, const GstNnObject *object)
{
    const GstNnRotatedBox *rotated = gst_nn_object_get(object, &gst_nn_rotated_box_kind);
    const GstNnBox box = object->box;
    return gst_nn_rotated_box_map(rotated ? *rotated
                                          : (GstNnRotatedBox){box.x + box.width / 2,
                                                              box.y + box.height / 2, box.width,
                                                              box.height},
                                  &self->to_shown);
}

/* A rotated box has its label on its highest corner. */
static NnRect anchor_box(const GstNnCaptions *self, const GstNnObject *object)
{
    const GstNnRotatedBox *rotated = gst_nn_object_get(object, &gst_nn_rotated_box_kind);
    NnRect box = gst_nn_rect_intersect(
        self->shown, map_rect(gst_nn_box_to_pixels(object->box), &self->to_shown));
    if (!rotated)
        return box;
    GstNnPoint corners[4], highest = {box.x, INFINITY};
    gst_nn_rotated_box_corners(rotated, corners);
    for (int i = 0; i < 4; i++) {
        GstNnPoint corner = gst_nn_map_point(&self->to_shown, corners[i].x, corners[i].y);
        highest = corner.y < highest.y - 1 ? corner : highest;
    }
    int left = (int)CLAMP(highest.x, box.x, box.x + box.width);
    return (NnRect){left, box.y, MAX(box.x + box.width - left, 1), box.height};
}

void gst_nn_captions_start_block(GstNnCaptions *self, const GstNnObject *object)
{
    const GstNnText *text = object ? gst_nn_object_get(object, &gst_nn_text_kind) : NULL;
    Block block = {.box = object ? anchor_box(self, object) : (NnRect){0},
                   .text_box = text ? shown_text_box(self, object) : (GstNnRotatedBox){0},
                   .first_line = self->lines->len};
    g_array_append_val(self->blocks, block);
    self->text = text ? &text->reading : NULL;
    if (text)
        add_line(self,
                 (Line){self->text, -1, gst_nn_object_color(object),
                        FONT_PER_LINE_HEIGHT * MIN(block.text_box.width, block.text_box.height)});
    else if (object)
        add_line(self, (Line){&object->class, gst_nn_object_get_track(object),
                              gst_nn_object_color(object), INFINITY});
}

void gst_nn_captions_add_line(GstNnCaptions *self, const GstNnClass *class)
{
    if (class != self->text)
        add_line(self, (Line){class, -1, gst_nn_class_color_of(class), INFINITY});
}

typedef struct {
    cairo_surface_t *images[MAX_WORDS];
    size_t count;
    int width, height; /* With the margins, or 0 for a line with nothing to say. */
} Words;

static void add_word(Words *words, const GstNnStyle *style, const Line *line, const char *text)
{
    if (!*text)
        return;
    cairo_surface_t *image = words->images[words->count++] =
        gst_nn_text_cache_get(style->text, text, line->max_font_pixels);
    words->width +=
        cairo_image_surface_get_width(image) + (words->width ? 0 : 2 * style->thickness);
    words->height = MAX(words->height, cairo_image_surface_get_height(image));
}

/* A brief line is the track's number, or else the label. */
static Words render_line(const GstNnStyle *style, const Line *line, gboolean is_brief)
{
    Words words = {0};
    /* The score changes from frame to frame, so it is rendered and cached apart from the label. */
    char score[16] = "", number[24] = "";
    gboolean has_label = !is_brief || line->track < 0;
    if (line->track >= 0)
        g_snprintf(number, sizeof number, "%s#%" G_GINT64_FORMAT, has_label ? " " : "",
                   line->track);
    if (style->shows_scores && !is_brief && isfinite(line->class->score))
        g_snprintf(score, sizeof score, " %ld%%",
                   lrint(CLAMP(100 * line->class->score, -1e9, 1e9)));
    add_word(&words, style, line, has_label ? line->class->label : "");
    /* Digit by digit, since tracks never stop getting new numbers. */
    for (const char *digit = number; *digit; digit++)
        add_word(&words, style, line, (char[]){*digit, 0});
    add_word(&words, style, line, score);
    return words;
}

static void clear_words(Words *words)
{
    for (size_t i = 0; i < words->count; i++)
        cairo_surface_destroy(words->images[i]);
}

static const Line *line_of(const GstNnCaptions *self, const Block *block, guint index)
{
    return &g_array_index(self->lines, Line, block->first_line + index);
}

/* Gives the block its size, and the place that it has if nothing is in its way. */
static void measure(const GstNnCaptions *self, Block *block)
{
    NnRect place = {.y = block->box.y};
    for (guint i = 0; i < block->n_lines && place.height < self->shown.height; i++) {
        Words words = render_line(self->style, line_of(self, block, i), block->is_brief);
        place.width = MAX(place.width, words.width);
        place.height += words.height;
        place.y -= !i && block->box.y >= words.height ? words.height : 0;
        clear_words(&words);
    }
    place.x = MAX(MIN(block->box.x, self->shown.width - place.width), 0);
    block->place = place;
}

static gint64 area_covered(NnRect place, const Block *blocks, guint count)
{
    gint64 area = 0;
    for (const Block *other = blocks; other < blocks + count; other++) {
        int width = MIN(place.x + place.width, other->place.x + other->place.width) -
                    MAX(place.x, other->place.x);
        int height = MIN(place.y + place.height, other->place.y + other->place.height) -
                     MAX(place.y, other->place.y);
        area += width > 0 && height > 0 ? (gint64)width * height : 0;
    }
    return area;
}

/* Tries on the box, under it, and then further up and further down in turn. */
static void find_free_place(const GstNnCaptions *self, Block *block, const Block *placed,
                            guint count)
{
    const NnRect first = block->place;
    gint64 least = area_covered(first, placed, count);
    for (int step = 1; step < 2 * MAX_STEPS && least; step++) {
        NnRect place = first;
        place.y = step % 2 ? block->box.y + block->box.height + step / 2 * place.height
                           : first.y - step / 2 * place.height;
        gint64 area = area_covered(place, placed, count);
        if (area >= least || place.y < 0 || place.y + place.height > self->shown.height)
            continue;
        least = area;
        block->place = place;
        block->is_displaced = step > 1;
    }
}

/* Whether the middle row of a caption runs through the box. */
static gboolean crosses(NnRect place, const GstNnRotatedBox *box)
{
    const double cosine = cos(box->angle), sine = sin(box->angle);
    const double down = place.y + place.height / 2.0 - box->center_y;
    if (fabs(down) > (box->width * fabs(sine) + box->height * fabs(cosine)) / 2)
        return FALSE;
    for (int x = place.x; x < place.x + place.width; x += place.height / 2 + 1) {
        double across = x - box->center_x;
        if (fabs(across * cosine + down * sine) < box->width / 2 &&
            fabs(down * cosine - across * sine) < box->height / 2)
            return TRUE;
    }
    return FALSE;
}

static gboolean is_free_for_text(const GstNnCaptions *self, NnRect place, guint index)
{
    const Block *blocks = (const Block *)self->blocks->data;
    for (guint i = 0; i < self->blocks->len; i++)
        if (i != index && blocks[i].text_box.width && crosses(place, &blocks[i].text_box))
            return FALSE;
    return gst_nn_rect_equal(gst_nn_rect_intersect(place, self->shown), place) &&
           !area_covered(place, blocks, index);
}

/* On a neighbouring line, a caption would pass for that line's. So it tries on its box and at each
 * end of it, and otherwise covers its own line. */
static void place_text(const GstNnCaptions *self, guint index)
{
    Block *block = &g_array_index(self->blocks, Block, index);
    const GstNnRotatedBox *box = &block->text_box;
    const GstNnBox bounds = gst_nn_rotated_box_bounds(box);
    NnRect *place = &block->place;
    const int level = (int)(box->center_y - place->height / 2.0);
    /* Roughly how much lower than its middle the line's right end is. */
    const int drop = (int)(sin(2 * box->angle) * (box->width - box->height) / 4);
    const NnRect places[] = {
        {abs(drop) < place->height ? MAX(MIN((int)bounds.x, place->x), 0) : place->x, place->y,
         place->width, place->height},
        {(int)(bounds.x + bounds.width), level + drop, place->width, place->height},
        {(int)bounds.x - place->width, level - drop, place->width, place->height}};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        *place = places[i];
        if (is_free_for_text(self, *place, index))
            return;
    }
    block->is_brief = TRUE;
    measure(self, block);
    place->x = MAX(MIN((int)box->center_x - place->width / 2, self->shown.width - place->width), 0);
    place->y = MAX(MIN(level, self->shown.height - place->height), 0);
}

static void lay_out(GstNnCaptions *self)
{
    Block *blocks = (Block *)self->blocks->data;
    guint count = self->blocks->len;
    for (guint i = 0; i < count; i++)
        measure(self, &blocks[i]);
    if (count > MAX_LAID_OUT)
        return;
    for (guint i = 0; i < count; i++)
        blocks[i].is_brief = blocks[i].box.width && !blocks[i].text_box.width &&
                             area_covered(blocks[i].place, blocks, count) >
                                 (gint64)blocks[i].place.width * blocks[i].place.height;
    for (guint i = 0; i < count; i++) {
        if (blocks[i].is_brief)
            measure(self, &blocks[i]);
        if (blocks[i].text_box.width)
            place_text(self, i);
        else if (blocks[i].box.width)
            find_free_place(self, &blocks[i], blocks, i);
    }
}

static void fill(const GstNnCaptions *self, NnRect rect, GstNnColor color)
{
    if (rect.width > 0 && rect.height > 0)
        gst_nn_draw_rectangle(self->canvas, map_rect(rect, &self->to_frame), color);
}

/* A line from a caption to the box that it had to leave. */
static void draw_leader(const GstNnCaptions *self, const Block *block)
{
    int top = MIN(block->place.y, block->box.y + block->box.height);
    int bottom = MAX(block->place.y, block->box.y);
    fill(self, (NnRect){block->box.x, top, MAX(self->style->thickness / 2, 1), bottom - top},
         line_of(self, block, 0)->color);
}

static void draw_block(const GstNnCaptions *self, const Block *block)
{
    int y = block->place.y;
    for (guint i = 0; i < block->n_lines && y < self->shown.height; i++) {
        const Line *line = line_of(self, block, i);
        Words words = render_line(self->style, line, block->is_brief);
        int left = block->text_box.width ? block->place.x : block->box.x;
        int x = MAX(MIN(left, self->shown.width - words.width), 0);
        fill(self, (NnRect){x, y, words.width, words.height}, line->color);
        x += self->style->thickness;
        for (size_t k = 0; k < words.count; k++) {
            NnCoordinateMap to_image = gst_nn_map_compose(
                self->to_shown, (NnCoordinateMap){.xx = 1, .x0 = -x, .yy = 1, .y0 = -y});
            gst_nn_draw_image(self->canvas, words.images[k], &to_image, gst_nn_ink_on(line->color));
            x += cairo_image_surface_get_width(words.images[k]);
        }
        y += words.height;
        clear_words(&words);
    }
}

void gst_nn_captions_finish(GstNnCaptions *self)
{
    const Block *blocks = (const Block *)self->blocks->data;
    lay_out(self);
    for (guint i = 0; i < self->blocks->len; i++)
        if (blocks[i].is_displaced)
            draw_leader(self, &blocks[i]);
    for (guint i = 0; i < self->blocks->len; i++)
        draw_block(self, &blocks[i]);
    g_array_unref(self->blocks);
    g_array_unref(self->lines);
    g_free(self);
}
