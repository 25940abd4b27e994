#include "engine/kernels/pointwise.h"

#include "engine/kernels/walk.h"

static atomic_bool portable_only;

void husk_use_portable_kernels(bool portable)
{
    portable_only = portable;
}

bool husk_use_avx2(void)
{
#if defined(__x86_64__)
    return !portable_only && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
    return false;
#endif
}

HuskDType husk_operand_dtype(const HuskCall *call, HuskTensor *const *in)
{
    const HuskLoops *loops = call->op->loops;
    int first = loops->n_conditions;
    HuskDType dtype = husk_promote((HuskTensors){in + first, call->n_in - first});

    return loops->gives == HUSK_GIVES_FLOAT && !husk_is_float(dtype) ? husk_default_dtype() : dtype;
}

/* Positive if axis @a should be slower than axis @b, by the first input that tells them apart. */
static int compare_axes(const HuskCall *call, int a, int b)
{
    for (int i = 0; i < call->n_in; i++) {
        int64_t stride_a = husk_broadcast_stride(call->in[i], call->out->ndim, a);
        int64_t stride_b = husk_broadcast_stride(call->in[i], call->out->ndim, b);

        if (stride_a && stride_b && stride_a != stride_b)
            return stride_a > stride_b ? 1 : -1;
    }
    return 0;
}

/* Lays the result out as the inputs are, as PyTorch does: scripts can tell, by which views of it
 * exist. Sets @order to its axes, slowest first. */
static void follow_input_layout(const HuskCall *call, int *order)
{
    HuskTensor *out = call->out;
    int64_t stride = 1;

    for (int i = 0; i < out->ndim; i++)
        order[i] = i;
    for (int i = out->ndim - 2; i >= 0; i--) {
        for (int at = i, next = i + 1; next < out->ndim; next++) {
            int comparison = compare_axes(call, order[at], order[next]);
            int axis = order[at];

            if (comparison > 0)
                break;
            if (comparison < 0) {
                order[at] = order[next];
                order[next] = axis;
                at = next;
            }
        }
    }
    for (int i = out->ndim - 1; i >= 0; i--) {
        out->sizes[out->ndim + order[i]] = stride;
        stride *= husk_size_max(out->sizes[order[i]], 1);
    }
}

static bool inputs_are_contiguous(const HuskCall *call)
{
    for (int i = 0; i < call->n_in; i++) {
        if (!husk_is_contiguous(call->in[i]))
            return false;
    }
    return true;
}

bool husk_kernel_pointwise(const HuskCall *call)
{
    const HuskLoops *loops = call->op->loops;
    HuskDType dtype = husk_operand_dtype(call, call->in);
    int64_t total = husk_numel(call->out);
    bool row_major = inputs_are_contiguous(call);
    char *out = husk_data(call->out);
    int order[HUSK_MAX_DIMS];
    HuskWalk walks[HUSK_MAX_OPERANDS];
    HuskBlock blocks[HUSK_MAX_OPERANDS];
    const void *in[HUSK_MAX_OPERANDS] = {0};

    if (!row_major)
        follow_input_layout(call, order);
    for (int i = 0; i < call->n_in; i++)
        husk_walk_start(&walks[i], call->in[i], husk_sizes_of(call->out), row_major ? NULL : order);
    for (int64_t done = 0; done < total; done += HUSK_BLOCK) {
        int64_t count = husk_block_length(total - done);

        for (int i = 0; i < HUSK_MAX_OPERANDS; i++) {
            if (i >= call->n_in) {
                in[i] = in[i ? i - 1 : 0]; /* the loops load all three, and ignore these */
            } else if (done == 0 || call->in[i]->ndim > 0) {
                in[i] = husk_walk_read(&walks[i], i < loops->n_conditions ? HUSK_BOOL : dtype,
                                       &blocks[i], count);
            }
        }
        loops->of[dtype](out + (size_t)done * husk_dtype_size(call->out->dtype), in, count);
    }
    return !husk_thread.failed;
}
