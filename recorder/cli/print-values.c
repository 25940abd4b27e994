#include "recorder/cli/print-values.h"

#include <math.h>

#define DIGITS 6
#define ELEMENTS_PER_LINE 8
#define MAX_ELEMENTS_IN_FULL 1000
#define ENDS 3 /* of an axis that is cut */
#define MAX_LINES_OF_ENDS 120
#define MAX_LANES_LISTED 12

/* Some elements that are neighbours along the last axis. */
typedef struct {
    const HuskValues *values;
    bool cuts; /* long axes show only their ends */
    int64_t index[HUSK_TRACE_MAX_DIMS];
} Run;

static bool is_cut(const Run *run, int axis)
{
    return run->cuts && run->values->shape[axis] > 2 * ENDS;
}

static int64_t next_index(const Run *run, int axis, int64_t index)
{
    return is_cut(run, axis) && index == ENDS - 1 ? run->values->shape[axis] - ENDS : index + 1;
}

static int64_t end_of_run(const Run *run)
{
    int last = run->values->ndim - 1;

    return run->cuts ? run->values->shape[last]
                     : MIN(run->index[last] + ELEMENTS_PER_LINE, run->values->shape[last]);
}

/* Moves on to the next run. Returns the outermost axis whose index changed, or -1 at the end. */
static int next_run(Run *run)
{
    int last = run->values->ndim - 1;

    for (int axis = last; axis >= 0; axis--) {
        run->index[axis] = axis == last ? end_of_run(run) : next_index(run, axis, run->index[axis]);
        if (run->index[axis] < run->values->shape[axis])
            return axis;
        run->index[axis] = 0;
    }
    return -1;
}

/* "[v1=3, 0, 8:16]", or without the range if @end is 0. A batch axis counts in lanes. */
static void add_index(HuskText *line, const HuskValues *values, const int64_t *index, int64_t end)
{
    husk_text_dim(line, "[");
    for (int axis = 0; axis < values->ndim; axis++) {
        int level = values->level[axis];
        HuskStyle style = level ? HUSK_STYLE_LEVEL : HUSK_STYLE_DIM;

        husk_text_dim(line, "%s", axis ? ", " : "");
        if (level)
            husk_text_add(line, style, level, "v%d=", level);
        husk_text_add(line, style, level, "%" G_GINT64_FORMAT,
                      values->first_lane[axis] + index[axis]);
        if (end && axis == values->ndim - 1)
            husk_text_add(line, style, level, ":%" G_GINT64_FORMAT, values->first_lane[axis] + end);
    }
    husk_text_dim(line, "]");
}

/* Adds the element, at least @width wide. Returns the width that it needs. */
static int add_element(HuskText *line, const HuskValues *values, int64_t offset, int width)
{
    char text[HUSK_ELEMENT_TEXT_SIZE];
    bool finite = isfinite(values->type->real(values->data, offset));

    husk_values_format(values, offset, DIGITS, text);
    husk_text_add(line, finite ? HUSK_STYLE_PLAIN : HUSK_STYLE_ALERT, 0, "%*s", width, text);
    return (int)strlen(text);
}

typedef struct {
    int index;
    int element;
} Widths;

/* Adds @run in columns of @widths, which grow where they are too narrow. */
static void add_run(HuskText *line, const Run *run, Widths *widths)
{
    const HuskValues *values = run->values;
    int last = values->ndim - 1;
    int64_t start = 0;

    for (int axis = 0; axis < last; axis++)
        start += run->index[axis] * values->strides[axis];
    add_index(line, values, run->index, end_of_run(run));
    widths->index = MAX(widths->index, husk_width(line));
    husk_pad(line, widths->index);

    for (int64_t i = run->index[last]; i < end_of_run(run); i = next_index(run, last, i)) {
        int needed =
            add_element(line, values, start + i * values->strides[last], widths->element + 2);

        widths->element = MAX(widths->element, needed);
        if (next_index(run, last, i) > i + 1)
            husk_text_dim(line, "  ...");
    }
}

/* Goes through the lines once to measure them, and once more to print them. */
static void lay_out(const HuskValues *values, Widths *widths, bool prints)
{
    Run run = {.values = values, .cuts = values->count > MAX_ELEMENTS_IN_FULL};
    int last = values->ndim - 1;

    for (int n_lines = 1, changed = last; changed >= 0; n_lines++) {
        g_autoptr(HuskText) line = husk_text_new();

        add_run(line, &run, widths);
        changed = next_run(&run);

        bool too_many = run.cuts && n_lines == MAX_LINES_OF_ENDS;
        bool skipped =
            changed >= 0 && (too_many || (is_cut(&run, changed) &&
                                          run.index[changed] == values->shape[changed] - ENDS));
        if (prints) {
            husk_print(line);
            if (skipped)
                husk_print_plain("...");
            else if (changed >= 0 && changed < last - 1 && values->shape[last - 1] > 1)
                husk_print(line);
        }
        if (too_many)
            return;
    }
}

void husk_print_elements(const HuskValues *values)
{
    char text[HUSK_ELEMENT_TEXT_SIZE];
    Widths widths = {0};

    if (values->count == 0) {
        husk_print_plain("No elements");
    } else if (values->ndim == 0) {
        husk_print_plain("%s", husk_values_format(values, 0, HUSK_EXACT_DIGITS, text));
    } else {
        lay_out(values, &widths, false);
        lay_out(values, &widths, true);
    }
}

/* ---- Statistics ---- */

static void add_figure(HuskText *line, const char *name, double number)
{
    char text[HUSK_NUMBER_TEXT_SIZE];

    husk_text_dim(line, "%s ", name);
    husk_text_plain(line, "%s   ", husk_format_real(number, DIGITS, text));
}

static void add_lanes(HuskText *line, const HuskValues *values, int axis, HuskNonFinite kind)
{
    g_autoptr(GByteArray) masks = husk_values_non_finite(values, axis);
    g_autoptr(GString) lanes = g_string_new(NULL);
    guint count = 0;

    for (guint i = 0; i < masks->len; i++) {
        if ((masks->data[i] & kind) && ++count <= MAX_LANES_LISTED)
            g_string_append_printf(lanes, "%s%" G_GINT64_FORMAT, count > 1 ? ", " : "",
                                   values->first_lane[axis] + i);
    }
    if (count > MAX_LANES_LISTED)
        g_string_append_printf(lanes, " and %u more", count - MAX_LANES_LISTED);
    if (count == masks->len && count > 1)
        husk_text_plain(line, "; every lane of ");
    else
        husk_text_plain(line, "; %s %s of ", count == 1 ? "lane" : "lanes", lanes->str);
    husk_text_add(line, HUSK_STYLE_LEVEL, values->level[axis], "vmap %d", values->level[axis]);
}

static void print_non_finite(const HuskValues *values, HuskNonFinite kind, int64_t count)
{
    g_autoptr(HuskText) line = husk_text_new();
    int64_t index[HUSK_TRACE_MAX_DIMS];

    if (count == 0 || !husk_values_find(values, kind, index))
        return;
    husk_text_add(line, HUSK_STYLE_ALERT, 0, "%" G_GINT64_FORMAT " %s", count,
                  kind == HUSK_HOLDS_NAN ? "NaN" : "Inf");
    husk_text_plain(line, count == 1 ? ", at " : ", the first at ");
    add_index(line, values, index, 0);
    for (int axis = 0; axis < values->ndim; axis++) {
        if (values->level[axis])
            add_lanes(line, values, axis, kind);
    }
    husk_print(line);
}

void husk_print_statistics(const HuskValues *values)
{
    g_autoptr(HuskText) line = husk_text_new();
    HuskStatistics statistics;

    husk_values_statistics(values, &statistics);
    if (statistics.finite > 0) {
        if (values->type->category == HUSK_ELEMENT_COMPLEX)
            husk_text_dim(line, "magnitude ");
        add_figure(line, "min", statistics.min);
        add_figure(line, "max", statistics.max);
        add_figure(line, "mean", statistics.mean);
        add_figure(line, "std", statistics.std);
        if (statistics.finite < values->count)
            husk_text_dim(line, "of the %" G_GINT64_FORMAT " finite %s", statistics.finite,
                          statistics.finite == 1 ? "element" : "elements");
        husk_print(line);
    }
    print_non_finite(values, HUSK_HOLDS_NAN, statistics.nans);
    print_non_finite(values, HUSK_HOLDS_INF, statistics.positive_infs + statistics.negative_infs);
}

void husk_print_stored_statistics(const HuskStoredStatistics *stored)
{
    g_autoptr(HuskText) line = husk_text_new();

    if (!stored->known)
        return;
    if (stored->has_range) {
        if (stored->of_magnitudes)
            husk_text_dim(line, "magnitude ");
        add_figure(line, "min", stored->min);
        add_figure(line, "max", stored->max);
    }
    husk_text_add(line, stored->nans || stored->infs ? HUSK_STYLE_ALERT : HUSK_STYLE_PLAIN, 0,
                  "%" G_GINT64_FORMAT " NaN, %" G_GINT64_FORMAT " Inf", stored->nans, stored->infs);
    husk_text_dim(line, "   in all lanes together");
    husk_print(line);
}
