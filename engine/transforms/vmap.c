/* vmap at its edges: finds the batch axes of the inputs, and places those of the outputs. */
#include <husk/ops.h>
#include <inttypes.h>

#include "engine/core/describe.h"
#include "engine/core/dispatch.h"
#include "engine/core/scope.h"
#include "engine/kernels/generator.h"
#include "engine/ops/batching.h"
#include "engine/transforms/edge.h"
#include "engine/wrappers/subclass.h"

/* One call of vmap, or one chunk of it. */
typedef struct {
    const HuskFunction *function;
    HuskTensors inputs;
    int *in_dims; /* -1 where an input is not mapped */
    HuskSize size;
    HuskSize first_lane;
    HuskRandomness randomness;
    int64_t *out_dims; /* filled in by the run; non-negative or HUSK_UNMAPPED */
} Mapping;

static bool take_in_dim(Mapping *mapping, int input, int64_t dim)
{
    HuskTensor *tensor = mapping->inputs.items[input];

    if (dim < -tensor->ndim || dim >= tensor->ndim) {
        return husk_fail_on(tensor, HUSK_ERROR_VALUE, HUSK_BAD_DIMS,
                            "vmap: in_dims asks for dimension %" PRId64 " of %s, which has no such "
                            "dimension. Use None for an input that is not mapped",
                            dim, husk_show(tensor).text);
    }
    mapping->in_dims[input] = (int)(dim < 0 ? dim + tensor->ndim : dim);
    return true;
}

static bool find_batch(Mapping *mapping, const int64_t *in_dims)
{
    int first = -1;

    for (int i = 0; i < mapping->inputs.count; i++) {
        HuskTensor *input = mapping->inputs.items[i];

        mapping->in_dims[i] = -1;
        if (in_dims && in_dims[i] == HUSK_UNMAPPED)
            continue;
        if (!take_in_dim(mapping, i, in_dims ? in_dims[i] : 0))
            return false;
        if (first < 0) {
            first = i;
            mapping->size = input->sizes[mapping->in_dims[i]];
        } else if (!husk_size_eq(input->sizes[mapping->in_dims[i]], mapping->size)) {
            return husk_fail_on(input, HUSK_ERROR_VALUE, HUSK_BAD_DIMS,
                                "vmap: the mapped dimensions differ in size: dimension %d of %s "
                                "and dimension %d of %s",
                                mapping->in_dims[first],
                                husk_show(mapping->inputs.items[first]).text, mapping->in_dims[i],
                                husk_show(input).text);
        }
    }
    return first >= 0 || husk_fail(HUSK_ERROR_VALUE, HUSK_BAD_DIMS,
                                   "vmap: in_dims maps no tensor, so there is no batch size");
}

/* Unwraps @output, and gives it its batch axis at @out_dim. The level has been popped. */
static HuskTensor *place_output(HuskRun *run, int position, HuskTensor *output, int64_t *out_dim)
{
    int batch_dim = output->level == run->level ? output->batch_dim : -1;
    int ndim = output->ndim + 1;

    if (*out_dim != HUSK_UNMAPPED && !husk_check_can_cross(output, "vmap"))
        return NULL;
    if (*out_dim == HUSK_UNMAPPED) {
        if (batch_dim < 0)
            return output;
        return husk_fail_on(output, HUSK_ERROR_VALUE, HUSK_BAD_DIMS,
                            "vmap: out_dims is None for a result that differs between lanes");
    }
    if (*out_dim < -ndim || *out_dim >= ndim) {
        return husk_fail_on(output, HUSK_ERROR_INDEX, HUSK_BAD_DIMS,
                            "vmap: out_dims is %" PRId64 " for the result %s; it must be from %d "
                            "to %d",
                            *out_dim, husk_show(output).text, -ndim, ndim - 1);
    }
    if (*out_dim < 0)
        *out_dim += ndim;
    return husk_place_batch(husk_run_unwrap(run, position, output), batch_dim, (int)*out_dim,
                            run->level->batch_size);
}

static HuskTensors place_outputs(HuskRun *run, Mapping *mapping, const HuskReturn *returned)
{
    int count = returned->outputs.count;
    HuskTensor **outputs = HUSK_SCRATCH(HuskTensor *, count);

    mapping->out_dims = HUSK_SCRATCH(int64_t, count);
    if (returned->aux.count)
        husk_error_raise(HUSK_ERROR_VALUE, "vmap: the function must not return aux tensors");
    if (husk_thread.failed)
        return (HuskTensors){0};
    husk_level_pop(run->level);
    for (int i = 0; i < count; i++) {
        mapping->out_dims[i] = returned->out_dims ? returned->out_dims[i] : 0;
        outputs[i] = place_output(run, i, returned->outputs.items[i], &mapping->out_dims[i]);
    }
    return (HuskTensors){outputs, count};
}

static bool map(Mapping *mapping, HuskTensors *outputs)
{
    HuskTensors inputs = mapping->inputs;
    HuskTensor **wrapped = HUSK_SCRATCH(HuskTensor *, inputs.count);
    HuskLevel *level = husk_tensors_check(inputs) ? husk_level_push(&husk_vmap_interpreter) : NULL;
    HuskReturn returned;
    HuskRun run;

    if (!level)
        return false;
    level->batch_size = mapping->size;
    level->first_lane = mapping->first_lane;
    level->randomness = mapping->randomness;
    husk_run_begin(&run, level, mapping->function, inputs);
    for (int i = 0; i < inputs.count; i++) {
        int dim = mapping->in_dims[i];

        wrapped[i] = dim < 0 ? inputs.items[i] : husk_run_wrap(&run, i, inputs.items[i], dim, NULL);
    }
    *outputs = (HuskTensors){0};
    if (husk_run_body(&run, (HuskTensors){wrapped, inputs.count}, &returned))
        *outputs = place_outputs(&run, mapping, &returned);
    return husk_run_end(&run, *outputs);
}

/* Maps the lanes from @first on, and sets the whole mapping's out_dims. */
static bool map_chunk(Mapping *whole, HuskSize first, HuskSize size, HuskTensors *outputs)
{
    HuskTensor **slices = HUSK_SCRATCH(HuskTensor *, whole->inputs.count);
    Mapping chunk = *whole;

    if (!slices)
        return false;
    for (int i = 0; i < whole->inputs.count; i++) {
        HuskTensor *input = whole->inputs.items[i];
        int dim = whole->in_dims[i];

        slices[i] = dim < 0 ? input : husk_slice(input, dim, first, first + size, 1);
    }
    chunk.inputs.items = slices;
    chunk.size = size;
    chunk.first_lane = first;
    if (!map(&chunk, outputs))
        return false;
    whole->out_dims = chunk.out_dims;
    return true;
}

/* The same, keeping nothing but the outputs. */
static bool map_earlier_chunk(Mapping whole, HuskSize first, HuskSize size, HuskTensors *outputs)
{
    HUSK_SCOPE(scope);

    return map_chunk(&whole, first, size, outputs) && husk_scope_keep_all(scope, outputs);
}

static bool join_chunks(const HuskTensors *chunks, int n_chunks, const int64_t *out_dims,
                        HuskTensors *outputs)
{
    HuskTensor **joined = HUSK_SCRATCH(HuskTensor *, chunks[0].count);
    HuskTensor **pieces = HUSK_SCRATCH(HuskTensor *, n_chunks);

    if (!joined || !pieces)
        return false;
    for (int i = 0; i < chunks[0].count; i++) {
        for (int chunk = 0; chunk < n_chunks; chunk++)
            pieces[chunk] = chunks[chunk].items[i];
        joined[i] = out_dims[i] == HUSK_UNMAPPED
                        ? pieces[0]
                        : husk_cat((HuskTensors){pieces, n_chunks}, out_dims[i]);
    }
    *outputs = (HuskTensors){joined, chunks[0].count};
    return !husk_thread.failed;
}

static bool map_in_chunks(Mapping *mapping, HuskSize chunk_size, HuskTensors *outputs)
{
    HuskSize n_chunks = (mapping->size - 1) / chunk_size + 1;
    HuskTensors *chunks = n_chunks <= INT32_MAX ? HUSK_SCRATCH(HuskTensors, n_chunks) : NULL;
    HuskGenerator start = husk_generator_save();

    if (!chunks)
        return husk_fail(HUSK_ERROR_VALUE, NULL, "vmap: chunk_size makes too many chunks");
    for (HuskSize i = 0; i < n_chunks; i++) {
        HuskSize first = i * chunk_size;
        HuskSize size = husk_size_min(chunk_size, mapping->size - first);

        if (mapping->randomness == HUSK_RANDOMNESS_SAME)
            husk_generator_restore(&start);
        if (i + 1 < n_chunks ? !map_earlier_chunk(*mapping, first, size, &chunks[i])
                             : !map_chunk(mapping, first, size, &chunks[i]))
            return false;
        if (chunks[i].count != chunks[0].count) {
            return husk_fail(HUSK_ERROR_VALUE, HUSK_BAD_OUTPUT,
                             "vmap: the function returned %d tensors for one chunk and %d for "
                             "another",
                             chunks[0].count, chunks[i].count);
        }
    }
    return mapping->out_dims && join_chunks(chunks, (int)n_chunks, mapping->out_dims, outputs);
}

bool husk_vmap_with(const HuskFunction *f, HuskTensors inputs, const HuskOptions *options,
                    HuskResult *result)
{
    HUSK_SCOPE(scope);
    HuskOrigin origin = {.api = "vmap"};
    HuskFunction function = husk_function_from(f, &origin);
    HuskAsker asker = husk_ask_as(HUSK_ASKER_TRANSFORM);
    Mapping mapping = {
        .function = &function,
        .inputs = inputs,
        .in_dims = HUSK_SCRATCH(int, inputs.count),
        .randomness = husk_options(options)->randomness,
    };
    HuskSize chunk_size = husk_options(options)->chunk_size;

    *result = (HuskResult){0};
    if (husk_tensors_check(inputs) && find_batch(&mapping, husk_options(options)->in_dims)) {
        if (chunk_size > 0)
            mapping.size = husk_size_fix(mapping.size);
        if (chunk_size > 0 && chunk_size < mapping.size)
            map_in_chunks(&mapping, chunk_size, &result->values);
        else
            map(&mapping, &result->values);
    }
    husk_ask_as(asker);
    return husk_result_keep(scope, result);
}
