#include "engine/attention/mods.h"

#include "engine/core/describe.h"
#include "engine/higher_order/body.h"
#include "engine/higher_order/custom.h"
#include "engine/ops/fitting.h"
#include "engine/ops/table.h"
#include "engine/transforms/capture.h"
#include "engine/transforms/edge.h"

enum {
    N_INDICES = 4
};

static const char *role_of(const HuskMod *mod)
{
    return mod->is_mask ? "mask_mod" : "score_mod";
}

static bool call_checked(HuskTensors arguments, HuskReturn *result, void *context)
{
    const HuskMod *mod = context;

    /* A score_mod may write to its score. */
    husk_builtin_rule();
    if (!mod->is_mask)
        arguments = husk_tensors_join(HUSK_TENSORS(husk_clone(arguments.items[0])),
                                      husk_tensors_from(arguments, 1));
    if (!husk_call_function(mod->function, arguments, result, role_of(mod)))
        return false;
    if (result->outputs.count != 1) {
        return husk_refuse_result(mod->function, HUSK_BAD_OUTPUT, NULL,
                                  "%s must return one tensor, not %d", role_of(mod),
                                  result->outputs.count);
    }

    HuskTensor *given = result->outputs.items[0];
    return (given->ndim == 0 && (!mod->is_mask || given->dtype == HUSK_BOOL)) ||
           husk_refuse_result(mod->function, HUSK_BAD_OUTPUT, given,
                              "%s is asked about one query and one key, and must return a 0-d "
                              "%stensor, not %s",
                              role_of(mod), mod->is_mask ? "bool " : "", husk_show(given).text);
}

/* ---- Capturing ---- */

static HuskGraph *capture(const HuskMod *mod, HuskDType dtype, const char *owner)
{
    static const HuskLabel labels[] = {
        {"", "score"}, {"", "b"}, {"", "h"}, {"", "q_idx"}, {"", "kv_idx"}};
    HuskCaptureTask task = {HUSK_GRAPH_FORWARD,   role_of(mod),   .shapes_only = true,
                            .role = role_of(mod), .owner = owner, .is_per_cell = true};
    HuskOrigin origin = mod->function->origin ? *mod->function->origin : (HuskOrigin){.api = owner};
    HuskFunction checked = {call_checked, (void *)mod, mod->function->name, &origin};
    HuskTensor *examples[1 + N_INDICES];

    origin.inputs = labels + mod->is_mask;
    for (int i = 0; i <= N_INDICES; i++)
        examples[i] = husk_tensor_without_data(i == 0 ? dtype : HUSK_INT64, HUSK_NO_INTS);
    return husk_thread.failed
               ? NULL
               : husk_capture_as(
                     &task, &checked,
                     husk_tensors_from((HuskTensors){examples, 1 + N_INDICES}, mod->is_mask));
}

/* No derivative passes through a mask. */
static HuskTensors detached(HuskTensors tables)
{
    HuskTensor **constants = HUSK_SCRATCH(HuskTensor *, tables.count);

    for (int i = 0; constants && i < tables.count; i++) {
        HuskTensor *table = tables.items[i];

        constants[i] = husk_is_float(table->dtype) ? husk_detach(table) : table;
    }
    return (HuskTensors){constants, constants ? tables.count : 0};
}

bool husk_mod_capture(HuskMod *mod, HuskDType dtype, const char *owner, HuskObstacle *obstacle)
{
    HuskGraph *graph = mod->function ? capture(mod, dtype, owner) : NULL;

    if (graph && graph->draws) {
        husk_refuse_result(mod->function, HUSK_RANDOMNESS, NULL,
                           "%s: %s draws random numbers, but is run again for derivatives. Draw "
                           "them outside, and index them",
                           owner, role_of(mod));
    } else if (graph) {
        mod->tables = husk_graph_take_constants(graph);
        mod->program = husk_compile(graph, dtype, mod->is_mask, obstacle);
        if (mod->is_mask)
            mod->tables = detached(mod->tables);
    }
    husk_graph_free(graph);
    return !husk_thread.failed;
}

/* ---- Running on whole matrices ---- */

/* Its writes were captured without the copies that a derivative would need. */
static bool run_graph(HuskGraph *graph, HuskTensors inputs, HuskTensors *outputs)
{
    HuskFunction function = husk_graph_function(graph);
    HuskResult pure;

    if (!graph->writes)
        return husk_graph_run(graph, inputs, outputs);
    husk_functionalize_with(&function, inputs, NULL, &pure);
    *outputs = pure.values;
    return !husk_thread.failed;
}

typedef struct {
    const HuskMod *mod;
    int axis; /* the next to be mapped */
} Mapping;

static bool map_cells(HuskTensors arguments, HuskReturn *result, void *context)
{
    const Mapping *mapping = context;
    const HuskMod *mod = mapping->mod;
    HuskFunction rest = {map_cells, &(Mapping){mod, mapping->axis + 1}, role_of(mod), NULL};
    int64_t in_dims[1 + N_INDICES] = {0};
    HuskResult mapped;

    husk_builtin_rule();
    if (mapping->axis == N_INDICES && mod->function)
        return call_checked(arguments, result, (void *)mod);
    if (mapping->axis == N_INDICES)
        return run_graph(mod->program->graph, husk_tensors_join(arguments, mod->tables),
                         &result->outputs);
    for (int axis = 0; axis < N_INDICES; axis++)
        in_dims[1 + axis] = axis == mapping->axis ? 0 : HUSK_UNMAPPED;
    husk_vmap_with(&rest, arguments, &(HuskOptions){.in_dims = in_dims + mod->is_mask}, &mapped);
    result->outputs = mapped.values;
    return !husk_thread.failed;
}

HuskTensor *husk_mod_apply(const HuskMod *mod, HuskTensor *scores, HuskInts sizes)
{
    HUSK_KEEP_POSTURE;
    HuskTensor *arguments[1 + N_INDICES] = {scores};
    HuskReturn result = {0};

    if (husk_size_product(sizes.items, sizes.count) == 0)
        return mod->is_mask ? husk_zeros(sizes, HUSK_BOOL) : scores;
    for (int axis = 0; axis < N_INDICES; axis++)
        arguments[1 + axis] = husk_count_to(sizes.items[axis]);
    if (husk_thread.failed ||
        !map_cells(husk_tensors_from((HuskTensors){arguments, 1 + N_INDICES}, mod->is_mask),
                   &result, &(Mapping){mod, 0}))
        return NULL;
    return result.outputs.items[0];
}
