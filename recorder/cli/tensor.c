/* husk tensor: one tensor's wrappers and values. */
#include "recorder/cli/command.h"
#include "recorder/cli/print-history.h"
#include "recorder/read/npy.h"
#include "recorder/read/save.h"

static char *peel_option;
static char *lane_option;
static char *history_option;
static char *output_option;

static const GOptionEntry options[] = {
    {"peel", 0, 0, G_OPTION_ARG_FILENAME, &peel_option, "Take off only N wrappers", "N"},
    {"lane", 0, 0, G_OPTION_ARG_FILENAME, &lane_option,
     "The value as the code saw it at these indices, one per vmap level, outermost first", "I,J"},
    {"history", 0, 0, G_OPTION_ARG_FILENAME, &history_option,
     "Follow the element at these indices back through the ops that made it", "I,J"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_option,
     "Save the value for NumPy instead of printing", "FILE.npy"},
    {0},
};

static HuskOnion *read_onion(HuskTrace *trace, const char *operand, GError **error)
{
    HuskId id = 0;

    if (!husk_parse_tensor(operand, &id, error))
        return NULL;

    g_autoptr(HuskOnion) bare = husk_onion_read(trace, id, error);
    if (!bare)
        return NULL;

    /* Only a call's wrappers say where the lanes are in what lies beneath them. */
    HuskId maker = bare->rings[0].made_by;
    if (lane_option && !peel_option)
        id = husk_onion_outermost(trace, id, maker);
    return husk_onion_read_at(trace, id, maker, error);
}

static bool choose_view(HuskTrace *trace, HuskTensorView *view, GError **error)
{
    int n_wrappers = view->onion->n_rings - 1;
    int64_t peel = lane_option ? 0 : n_wrappers;

    if (peel_option && !husk_parse_number(peel_option, "--peel", 0, n_wrappers, &peel, error)) {
        g_prefix_error(error, "the tensor has %d %s, so ", n_wrappers,
                       n_wrappers == 1 ? "wrapper" : "wrappers");
        return false;
    }
    view->peel = (int)peel;
    husk_lanes_init(&view->lanes, HUSK_ALL_LANES);
    return !lane_option ||
           husk_lanes_parse_for(trace, view->onion, &view->lanes, lane_option, error);
}

static bool save(HuskTrace *trace, const HuskTensorView *view, GError **error)
{
    if (husk_save_would_replace(output_option, husk_trace_path(trace)))
        return husk_misuse(error, "cannot write %s: it is the trace itself", output_option);

    g_autoptr(HuskValues) values =
        husk_values_read(trace, view->onion, view->peel, &view->lanes, error);
    if (!values || !husk_npy_save(values, output_option, error))
        return false;

    g_autoptr(HuskText) shape = husk_text_new();
    husk_describe_values(shape, values);
    g_autofree char *plain = husk_text_to_plain(shape);
    husk_print_aside("saved %s as %s", plain, output_option);
    return true;
}

static bool present(HuskTrace *trace, const HuskTensorView *view, GError **error)
{
    if (history_option && output_option)
        return husk_misuse(error, "a history is only printed; leave out -o or --history");
    if (history_option)
        return husk_print_history(trace, view, history_option, error);
    return output_option ? save(trace, view, error) : husk_print_tensor(trace, view, error);
}

static int tensor(char **operands, GError **error)
{
    g_autoptr(HuskTrace) trace = husk_trace_open(operands[0], error);
    g_autoptr(HuskOnion) onion = trace ? read_onion(trace, operands[1], error) : NULL;
    HuskTensorView view = {.onion = onion};

    bool done = onion && choose_view(trace, &view, error) && present(trace, &view, error) &&
                husk_trace_check(trace, error);
    return done ? EXIT_SUCCESS : HUSK_EXIT_TROUBLE;
}

const HuskCommand husk_command_tensor = {
    .name = "tensor",
    .operands = "TRACE ID",
    .summary = "Print a tensor's wrappers and values, or save them for NumPy",
    .details = "ID is a tensor's id: 7 for the #7 of `husk show`. Without --peel or --lane, the\n"
               "value is the fully unwrapped one, with the batch axis of every vmap level.\n",
    .options = options,
    .min_operands = 2,
    .max_operands = 2,
    .run = tensor,
};
