/* Between the last level and a fused kernel: checks, results, and the node of a graph. */
#include "engine/attention/rules.h"
#include "engine/attention/sweep.h"
#include "engine/core/describe.h"
#include "engine/transforms/capture.h"

HuskTensor *husk_kernel_result(HuskTensors inputs, HuskDType dtype, HuskInts sizes)
{
    bool is_fake = husk_is_faking() || husk_thread.fake_mode;

    for (int i = 0; i < inputs.count; i++) {
        if (husk_is_meta(inputs.items[i]))
            return husk_tensor_without_data(dtype, sizes);
        is_fake |= husk_is_fake(inputs.items[i]);
    }
    return is_fake ? husk_tensor_make_fake(husk_tensor_without_data(dtype, sizes))
                   : husk_tensor_empty(dtype, sizes);
}

/* ---- A graph may be run on other tensors than it was checked with ---- */

/* Whether @tensor has the lanes of @query, and then @sizes, of which a negative one is free. */
static bool has_layout(const HuskTensor *tensor, const HuskTensor *query, HuskDType dtype,
                       HuskInts sizes)
{
    int n_lane_axes = query->ndim - 4;
    bool fits = tensor->dtype == dtype && tensor->ndim == n_lane_axes + sizes.count &&
                husk_sizes_eq((HuskInts){tensor->sizes, n_lane_axes},
                              (HuskInts){query->sizes, n_lane_axes});

    for (int i = 0; fits && i < sizes.count; i++)
        fits = sizes.items[i] < 0 || husk_size_eq(tensor->sizes[n_lane_axes + i], sizes.items[i]);
    return fits;
}

static bool operands_fit(const HuskAttention *attention, HuskTensor *const *in)
{
    const HuskTensor *query = in[HUSK_QUERY];
    int first = attention->n_lane_axes;
    const HuskSize *q = query->sizes + first, *k = in[HUSK_KEY]->sizes + first;
    const HuskSize *blocks = in[HUSK_BLOCKS]->sizes + first;

    return query->ndim == first + 4 && husk_is_float(query->dtype) &&
           has_layout(in[HUSK_KEY], query, query->dtype, HUSK_INTS(q[0], -1, -1, q[3])) &&
           has_layout(in[HUSK_VALUE], query, query->dtype, HUSK_INTS(k[0], k[1], k[2], -1)) &&
           (k[1] ? q[1] % k[1] : q[1]) == 0 &&
           has_layout(in[HUSK_BLOCKS], query, HUSK_INT32, HUSK_INTS(-1, -1, -1, -1)) &&
           (blocks[0] == 1 || blocks[0] >= q[0]) && (blocks[1] == 1 || blocks[1] >= q[1]) &&
           blocks[2] >= husk_count_parts(q[2], attention->query_block) &&
           blocks[3] >= husk_count_parts(k[2], attention->key_block);
}

static bool tables_fit(const HuskProgram *program, HuskTensor *const *tables,
                       const HuskTensor *query)
{
    bool fits = !program || program->steps->dtype == query->dtype;

    for (int i = 0; fits && i < husk_count_tables(program); i++) {
        const HuskGraphList *inputs = &program->graph->inputs;
        HuskTensor *example =
            husk_graph_node(inputs, inputs->count - program->n_tables + i)->layout;

        fits = has_layout(tables[i], query, example->dtype, husk_sizes_of(example));
    }
    return fits;
}

static bool extras_fit(HuskTensor *const *extras, const HuskTensor *query, const HuskTensor *value)
{
    const HuskSize *q = query->sizes + query->ndim - 4;
    HuskSize sizes[] = {q[0], q[1], q[2], value->sizes[value->ndim - 1]};
    bool fits = true;

    for (int i = 0; i < HUSK_N_BACKWARD_EXTRAS; i++) {
        bool is_wide = i == HUSK_SAVED_OUTPUT || i == HUSK_OUTPUT_SEED;

        fits &= has_layout(extras[i], query, query->dtype, (HuskInts){sizes, 3 + is_wide});
    }
    return fits;
}

static bool check_inputs(const HuskControlOp *op, const HuskAttention *attention,
                         HuskTensor *const *in)
{
    HuskTensor *const *mask_tables = in + HUSK_TABLES + husk_count_tables(attention->score_mod);
    const HuskTensor *query = in[HUSK_QUERY];

    return (operands_fit(attention, in) &&
            tables_fit(attention->score_mod, in + HUSK_TABLES, query) &&
            tables_fit(attention->mask_mod, mask_tables, query) &&
            (op == &husk_control_attention ||
             extras_fit(in + husk_attention_arity(attention), query, in[HUSK_VALUE]))) ||
           husk_fail_shape("%s: the query %s, the key %s and the value %s do not fit each other, "
                           "or the mask and tables that were captured. Capture the function again "
                           "for these inputs",
                           op->name, husk_show(in[HUSK_QUERY]).text, husk_show(in[HUSK_KEY]).text,
                           husk_show(in[HUSK_VALUE]).text);
}

/* ---- Running ---- */

static HuskTensors forward_results(HuskTensors inputs)
{
    const HuskTensor *query = inputs.items[HUSK_QUERY], *value = inputs.items[HUSK_VALUE];
    HuskTensor *results[HUSK_N_ATTENTION_OUTPUTS];
    HuskSizes sizes;

    husk_sizes_set(&sizes, husk_sizes_of(query));
    sizes.items[sizes.count - 1] = value->sizes[value->ndim - 1];
    for (int i = 0; i < HUSK_N_ATTENTION_OUTPUTS; i++)
        results[i] = husk_kernel_result(inputs, query->dtype,
                                        (HuskInts){sizes.items, sizes.count - (i != HUSK_OUTPUT)});
    return husk_tensors_copy((HuskTensors){results, HUSK_N_ATTENTION_OUTPUTS});
}

static HuskTensors backward_results(const HuskAttention *attention, HuskTensors inputs)
{
    HuskTensor **results = HUSK_SCRATCH(HuskTensor *, inputs.count);
    int count = 0;

    for (int i = 0; results && i < husk_attention_arity(attention); i++) {
        const HuskTensor *input = inputs.items[i];

        if (husk_gives_gradient(attention, i))
            results[count++] = husk_kernel_result(inputs, input->dtype, husk_sizes_of(input));
    }
    return (HuskTensors){results, count};
}

static HuskBody body_of(const HuskProgram *program)
{
    return (HuskBody){.graph = program ? program->graph : NULL};
}

bool husk_attention_run(const HuskControlOp *op, const HuskAttention *attention, HuskTensors inputs,
                        HuskTensors *outputs)
{
    bool is_forward = op == &husk_control_attention;
    HuskControl node = {
        .op = op,
        .bodies = {body_of(is_forward ? attention->score_mod : attention->joint),
                   body_of(attention->mask_mod)},
        .inputs = inputs,
        .n_leading = HUSK_TABLES,
        .attention = (HuskAttention *)attention,
    };

    if (!check_inputs(op, attention, inputs.items))
        return false;
    *outputs = is_forward ? forward_results(inputs) : backward_results(attention, inputs);
    if (!husk_thread.failed && husk_has_values(outputs->items[0])) {
        HuskProblem problem = husk_problem(attention, inputs);

        (is_forward ? husk_kernel_attention : husk_kernel_attention_backward)(&problem, *outputs);
    }
    if (!husk_thread.failed)
        husk_capture_control(&node, *outputs);
    return !husk_thread.failed;
}
