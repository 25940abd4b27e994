/* One operand in a report. */
#include "recorder/export/report.h"

#include "recorder/read/describe.h"
#include "recorder/read/inner.h"
#include "recorder/read/provenance.h"
#include "recorder/read/statistics.h"

#define DIGITS 6
#define MAX_ELEMENTS_SHOWN 8
#define MAX_LANES_SHOWN 12
#define MAX_PIECES_SHOWN 8

static void add_rings(HuskTrace *trace, HuskBlock *block, const HuskOnion *onion, HuskId event)
{
    for (int r = 0; r < onion->n_rings; r++) {
        g_autoptr(HuskText) label = husk_text_new();
        g_autoptr(HuskText) shape = husk_text_new();
        g_autoptr(HuskText) wrapper = husk_text_new();

        husk_text_plain(label, "  ");
        husk_describe_ring_label(label, &onion->rings[r]);
        husk_describe_ring(shape, &onion->rings[r]);
        husk_describe_wrapper(wrapper, trace, onion, r);
        husk_describe_escape(wrapper, trace, &onion->rings[r], event);

        g_autofree char *label_cell = husk_text_to_plain(label);
        g_autofree char *shape_cell = husk_text_to_plain(shape);
        g_autofree char *wrapper_cell = husk_text_to_plain(wrapper);
        husk_block_row(block, label_cell, shape_cell, wrapper_cell);
    }
}

static void add_write(HuskTrace *trace, HuskBlock *block, HuskId tensor)
{
    HuskId previous = husk_provenance_previous(trace, tensor);
    g_autoptr(HuskText) text = husk_text_new();

    if (!previous)
        return;
    husk_text_plain(text, "  ");
    husk_describe_write(text, trace, tensor);
    husk_text_plain(text, "; it was tensor %" G_GINT64_FORMAT " before", previous);

    g_autofree char *line = husk_text_to_plain(text);
    husk_block_row(block, line);
}

static void add_statistics(HuskBlock *block, const HuskStoredStatistics *statistics)
{
    g_autoptr(GString) line = g_string_new(NULL);
    char min[HUSK_NUMBER_TEXT_SIZE];
    char max[HUSK_NUMBER_TEXT_SIZE];

    if (statistics->has_range)
        g_string_printf(line, "%smin %s, max %s, ", statistics->of_magnitudes ? "magnitude " : "",
                        husk_format_real(statistics->min, DIGITS, min),
                        husk_format_real(statistics->max, DIGITS, max));
    g_string_append_printf(line, "%" G_GINT64_FORMAT " NaN, %" G_GINT64_FORMAT " Inf",
                           statistics->nans, statistics->infs);
    husk_block_row(block, "  statistics", line->str);
}

static HuskStoredStatistics measure(const HuskValues *values)
{
    HuskStatistics all;

    husk_values_statistics(values, &all);
    return (HuskStoredStatistics){
        .has_range = all.finite > 0,
        .of_magnitudes = values->type->category == HUSK_ELEMENT_COMPLEX,
        .min = all.min,
        .max = all.max,
        .nans = all.nans,
        .infs = all.positive_infs + all.negative_infs,
    };
}

static void add_bad_lanes(HuskBlock *block, const HuskValues *values, int axis)
{
    g_autoptr(GByteArray) marks = husk_values_non_finite(values, axis);
    g_autoptr(GString) line = g_string_new(NULL);
    int count = 0;

    g_string_printf(line, "vmap %d at", values->level[axis]);
    for (guint i = 0; i < marks->len; i++) {
        if (marks->data[i] && count++ < MAX_LANES_SHOWN)
            g_string_append_printf(line, "%s %" G_GINT64_FORMAT, count > 1 ? "," : "",
                                   values->first_lane[axis] + i);
    }
    if (count > MAX_LANES_SHOWN)
        g_string_append_printf(line, " and %d more", count - MAX_LANES_SHOWN);
    husk_block_row(block, "  bad lanes", line->str);
}

typedef struct {
    GString *line;
    int count;
} Sample;

static bool sample_run(const HuskValues *values, int64_t offset, int64_t stride, int64_t length,
                       void *data)
{
    Sample *sample = data;
    char text[HUSK_ELEMENT_TEXT_SIZE];

    for (int64_t i = 0; i < length; i++) {
        g_string_append(sample->line, sample->count ? ", " : "");
        if (sample->count++ == MAX_ELEMENTS_SHOWN) {
            g_string_append(sample->line, "...");
            return false;
        }
        g_string_append(sample->line,
                        husk_values_format(values, offset + i * stride, DIGITS, text));
    }
    return true;
}

static void add_values(HuskExportJob *job, HuskBlock *block, const HuskValues *values)
{
    HuskStoredStatistics statistics = measure(values);

    add_statistics(block, &statistics);
    for (int axis = 0; axis < values->ndim && statistics.nans + statistics.infs > 0; axis++) {
        if (values->level[axis])
            add_bad_lanes(block, values, axis);
    }
    if (job->options.values != HUSK_KEEP_ALL)
        return;

    g_autoptr(GString) line = g_string_new(NULL);
    husk_values_foreach(values, sample_run, &(Sample){line, 0});
    husk_block_row(block, "  elements", line->str);
    job->summary.values++;
}

static void add_pieces(HuskExportJob *job, HuskBlock *block, const HuskOnion *onion,
                       const HuskLanes *lanes)
{
    int64_t total;
    g_autoptr(GArray) pieces =
        husk_pieces_read(job->trace, onion, 0, lanes, MAX_PIECES_SHOWN, &total, NULL);

    for (guint i = 0; pieces && i < pieces->len; i++) {
        const HuskPiece *piece = &g_array_index(pieces, HuskPiece, i);
        g_autoptr(HuskText) text = husk_text_new();

        husk_text_plain(text, "  ");
        husk_describe_piece(text, job->trace, piece);

        g_autofree char *line = husk_text_to_plain(text);
        husk_block_row(block, line);
        if (piece->values && piece->values->count > 0)
            add_values(job, block, piece->values);
    }
    if (pieces && total > pieces->len)
        husk_block_row(block, "  ...");
}

void husk_report_tensor(HuskExportJob *job, HuskBlock *block, const char *title, HuskId tensor,
                        HuskId event, const HuskLanes *lanes)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(job->trace, tensor, NULL);
    g_autofree char *name = husk_job_tensor_name(job, tensor);
    g_autofree char *heading =
        g_strdup_printf("%s: %s%stensor %" G_GINT64_FORMAT "%s", title, name ? name : "",
                        name ? ", " : "", tensor, onion ? "" : ", which is unreadable");

    if (block->rows->len > 0)
        husk_block_row(block, "");
    husk_block_row(block, heading);
    if (!onion)
        return;
    add_rings(job->trace, block, onion, event);
    add_write(job->trace, block, tensor);
    job->summary.tensors++;
    if (job->options.values == HUSK_KEEP_NONE)
        return;
    if (husk_onion_core(onion)->holder) {
        add_pieces(job, block, onion, lanes);
        return;
    }

    g_autoptr(HuskValues) values = husk_values_read(job->trace, onion, 0, lanes, NULL);
    if (values && values->count > 0)
        add_values(job, block, values);
    else if (!values && onion->stored.known && job->options.n_lanes == 0)
        add_statistics(block, &onion->stored);

    const char *why_absent = husk_values_why_absent(job->trace, onion);
    if (why_absent && !onion->stored.known)
        husk_block_row(block, "  no elements", why_absent);
}
