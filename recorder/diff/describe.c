#include "recorder/diff/describe.h"

#include "recorder/read/describe.h"
#include "recorder/read/scan.h"

#define DIGITS 3

static const char *const run_names[] = {"A", "B"};

const char *husk_difference_kind_name(HuskDifferenceKind kind)
{
    static const char *const names[] = {
        [HUSK_DIFFERENT_VALUES] = "values", [HUSK_DIFFERENT_SHAPES] = "shapes",
        [HUSK_DIFFERENT_DTYPES] = "dtypes", [HUSK_DIFFERENT_ARGUMENTS] = "arguments",
        [HUSK_DIFFERENT_OPS] = "ops",       [HUSK_DIFFERENT_EXTRA] = "extra",
        [HUSK_DIFFERENT_ERROR] = "error",   [HUSK_DIFFERENT_CUT_SHORT] = "cut-short",
    };

    return names[kind];
}

HuskEvent husk_difference_op(HuskTrace *trace, HuskId event)
{
    HuskEvent own = {.name = "?"}, op;

    if (husk_event_get(trace, event, &own) && own.kind == HUSK_EVENT_ERROR &&
        husk_event_get(trace, own.parent, &op) && husk_event_climb_to_call(trace, &op))
        own.name = op.name;
    return own;
}

static char *name_of(HuskTrace *trace, HuskId id)
{
    HuskEvent event = husk_difference_op(trace, id);

    if (event.kind == HUSK_EVENT_BACKWARD)
        return g_strconcat("the backward of ", event.name, NULL);
    if (event.kind == HUSK_EVENT_UNWRAP && husk_event_climb(trace, &event))
        return g_strdup(event.name);
    return g_strdup(event.name);
}

static const char *quantity_name(const HuskDifference *difference)
{
    return difference->quantity == HUSK_QUANTITY_GRADIENT  ? "gradients"
           : difference->quantity == HUSK_QUANTITY_TANGENT ? "tangents"
                                                           : "values";
}

static void append_indices(GString *out, const int64_t *indices, int count)
{
    for (int i = 0; i < count; i++)
        g_string_append_printf(out, "%s%" G_GINT64_FORMAT, i ? ", " : "[", indices[i]);
    g_string_append_c(out, ']');
}

static char *error_headline(HuskTrace *const traces[2], const HuskDifference *difference)
{
    const char *classes[2] = {0};

    for (int run = 0; run < 2; run++) {
        HuskEvent event;

        if (husk_event_get(traces[run], difference->events[run], &event) &&
            event.kind == HUSK_EVENT_ERROR)
            classes[run] = event.name;
    }
    if (classes[0] && classes[1])
        return g_strdup_printf("A raises %s, and B raises %s", classes[0], classes[1]);
    return g_strdup_printf("only %s raises %s", run_names[difference->culprit],
                           classes[difference->culprit] ? classes[difference->culprit] : "?");
}

static char *headline(HuskTrace *const traces[2], const HuskDifference *difference)
{
    int run = difference->culprit;
    g_autofree char *name = name_of(traces[run], difference->events[run]);
    g_autofree char *other = name_of(traces[!run], difference->events[!run]);

    switch (difference->kind) {
    case HUSK_DIFFERENT_VALUES:
        return g_strdup_printf("the %s from %s differ", quantity_name(difference), name);
    case HUSK_DIFFERENT_SHAPES:
    case HUSK_DIFFERENT_DTYPES:
        return g_strdup_printf("the %s from %s differ", husk_difference_kind_name(difference->kind),
                               name);
    case HUSK_DIFFERENT_ARGUMENTS:
        return g_strdup_printf("the arguments of %s differ", name);
    case HUSK_DIFFERENT_OPS:
        return g_strdup_printf("A runs %s where B runs %s", name, other);
    case HUSK_DIFFERENT_EXTRA:
        return g_strdup_printf("only %s runs %s", run_names[run], name);
    case HUSK_DIFFERENT_ERROR:
        return error_headline(traces, difference);
    default:
        return g_strdup_printf("%s was cut short, and %s goes on", run_names[!run], run_names[run]);
    }
}

void husk_describe_difference(HuskText *text, HuskTrace *const traces[2],
                              const HuskDifference *difference)
{
    g_autofree char *words = headline(traces, difference);
    g_autoptr(GString) lane = g_string_new(NULL);

    husk_text_add(text, HUSK_STYLE_NAME, 0, "%s", words);
    if (difference->lane->len > 0) {
        append_indices(lane, &g_array_index(difference->lane, int64_t, 0),
                       (int)difference->lane->len);
        husk_text_plain(text, ", in lane %s", lane->str);
    }
}

void husk_describe_difference_side(HuskText *text, HuskTrace *const traces[2],
                                   const HuskDifference *difference, int run)
{
    HuskEvent event;

    if (!husk_event_get(traces[run], difference->events[run], &event)) {
        husk_text_dim(text, "nothing was recorded before");
        return;
    }
    if (run != difference->culprit && difference->kind == HUSK_DIFFERENT_CUT_SHORT)
        husk_text_dim(text, "ends after ");
    else if (run != difference->culprit && difference->kind >= HUSK_DIFFERENT_EXTRA &&
             event.kind != HUSK_EVENT_ERROR)
        husk_text_dim(text, "is at ");
    husk_describe_event(text, traces[run], &event, HUSK_DESCRIBE_OP | HUSK_DESCRIBE_BATCHES);
}

/* ---- Remarks ---- */

static void remark(GPtrArray *remarks, const char *format, ...) G_GNUC_PRINTF(2, 3);

static void remark(GPtrArray *remarks, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_ptr_array_add(remarks, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void remark_on_place(GPtrArray *remarks, HuskTrace *const traces[2],
                            const HuskDifference *difference)
{
    int run = difference->culprit;
    HuskEvent seen = husk_difference_op(traces[run], difference->seen_at[run]);
    g_autofree char *name = name_of(traces[run], seen.id);

    if (seen.id != difference->events[run] && seen.frame)
        remark(remarks, "It shows in the %s %s %s, at %s:%d.", quantity_name(difference),
               seen.kind == HUSK_EVENT_BACKWARD ? "that reach" : "from", name,
               husk_frame_basename(seen.frame), seen.frame->line);
}

static void remark_on_elements(GPtrArray *remarks, HuskValues *const values[2],
                               const HuskDifference *difference)
{
    const HuskDistance *distance = &difference->distance;
    g_autoptr(GString) size = g_string_new(NULL);
    g_autoptr(GString) example = g_string_new(NULL);
    char numbers[3][HUSK_ELEMENT_TEXT_SIZE];
    int own = 0;

    if (distance->elements == 1)
        g_string_assign(size, "The one element differs");
    else
        g_string_printf(size, "%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " elements differ%s",
                        distance->differing, distance->elements,
                        distance->differing == 1 ? "s" : "");
    if (distance->lanes > 1)
        g_string_append_printf(size, ", in %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " lanes",
                               distance->lanes_differing, distance->lanes);
    remark(remarks, "%s, by up to %s (rtol %s, atol %s).", size->str,
           husk_format_real(distance->largest, DIGITS, numbers[0]),
           husk_format_real(difference->tolerance.relative, DIGITS, numbers[1]),
           husk_format_real(difference->tolerance.absolute, DIGITS, numbers[2]));

    while (own < values[0]->ndim && values[0]->level[own])
        own++;
    g_string_assign(example, own < values[0]->ndim ? "Element " : "The number");
    if (own < values[0]->ndim)
        append_indices(example, distance->index + own, values[0]->ndim - own);
    for (int run = 0; run < 2; run++)
        husk_values_format(values[run], distance->offsets[run], HUSK_EXACT_DIGITS, numbers[run]);
    remark(remarks, "%s%s is %s in A and %s in B.", example->str, own ? " of that lane" : "",
           numbers[0], numbers[1]);
}

static void remark_on_tensor(GPtrArray *remarks, HuskTrace *trace, HuskId tensor, int run)
{
    g_autoptr(HuskOnion) onion = husk_onion_read(trace, tensor, NULL);
    g_autoptr(HuskText) text = husk_text_new();
    char min[HUSK_NUMBER_TEXT_SIZE], max[HUSK_NUMBER_TEXT_SIZE];

    if (!onion)
        return;
    husk_text_plain(text, "%s has ", run_names[run]);
    husk_describe_ring(text, husk_onion_core(onion));
    if (!onion->has_bytes && onion->stored.has_range)
        husk_text_plain(text, ", from %s to %s", husk_format_real(onion->stored.min, 7, min),
                        husk_format_real(onion->stored.max, 7, max));
    if (!onion->has_bytes && (onion->stored.nans || onion->stored.infs))
        husk_text_plain(text, ", with %" G_GINT64_FORMAT " NaN and %" G_GINT64_FORMAT " Inf",
                        onion->stored.nans, onion->stored.infs);

    const char *why_absent = husk_values_why_absent(trace, onion);
    husk_text_plain(text, "%s%s.", why_absent ? ": " : "", why_absent ? why_absent : "");
    g_ptr_array_add(remarks, husk_text_to_plain(text));
}

static void remark_on_seeds(GPtrArray *remarks, HuskTrace *const traces[2],
                            const HuskDifference *difference)
{
    static const char *const draws[] = {"rand",      "uniform", "normal",
                                        "bernoulli", "dropout", "multinomial"};
    const char *name = husk_difference_op(traces[0], difference->events[0]).name;

    for (size_t i = 0; difference->kind == HUSK_DIFFERENT_VALUES && i < G_N_ELEMENTS(draws); i++) {
        if (strstr(name, draws[i]))
            remark(remarks, "These are random numbers. Give both runs one torch.manual_seed.");
    }
}

static void remark_on_difference(GPtrArray *remarks, HuskTrace *const traces[2],
                                 const HuskDifference *difference)
{
    HuskValues *values[2];

    remark_on_place(remarks, traces, difference);
    remark_on_seeds(remarks, traces, difference);
    if (difference->distance.differing > 0 && husk_difference_read(traces, difference, values)) {
        remark_on_elements(remarks, values, difference);
        husk_values_free(values[0]);
        husk_values_free(values[1]);
        return;
    }
    for (int run = 0; run < 2; run++)
        remark_on_tensor(remarks, traces[run], difference->tensors[run], run);
}

GStrv husk_diff_remarks(HuskTrace *const traces[2], const HuskDiff *diff)
{
    GPtrArray *remarks = g_ptr_array_new();
    const HuskDiffCounts *counts = &diff->counts;
    const HuskFrame *widening = husk_difference_op(traces[0], counts->widening).frame;

    if (diff->first)
        remark_on_difference(remarks, traces, diff->first);
    remark(remarks, "%" G_GINT64_FORMAT " %s%s.", counts->agreeing,
           counts->agreeing == 1 ? "result agrees" : "results agree",
           diff->first ? " before this" : "");
    if (widening)
        remark(remarks,
               "From %s:%d on, a wider dtype has the tolerance of the one converted to it.",
               husk_frame_basename(widening), widening->line);
    if (counts->by_statistics > 0)
        remark(remarks,
               "Only statistics were recorded for %" G_GINT64_FORMAT
               " of them, so a change within their range would not show.",
               counts->by_statistics);
    if (counts->by_shape > 0)
        remark(remarks,
               "There are no values to compare for %" G_GINT64_FORMAT
               " of them, only shapes and dtypes.",
               counts->by_shape);
    if (!diff->first && counts->unmatched[0] + counts->unmatched[1] > 0)
        remark(remarks,
               "Calls that only one run makes, and that change none of these: %" G_GINT64_FORMAT
               " in A, %" G_GINT64_FORMAT " in B.",
               counts->unmatched[0], counts->unmatched[1]);
    g_ptr_array_add(remarks, NULL);
    return (GStrv)g_ptr_array_free(remarks, FALSE);
}
