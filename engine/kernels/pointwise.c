#include "engine/kernels/pointwise.h"

#include "engine/kernels/parallel.h"
#include "engine/kernels/walk.h"
#include "engine/symbolic/arguments.h"

enum {
    LONG_ROW = 128
};

static _Atomic HuskIsa widest_allowed = HUSK_ISA_AVX512;

void husk_limit_isa(HuskIsa widest)
{
    widest_allowed = widest;
}

HuskIsa husk_isa(void)
{
    HuskIsa isa = HUSK_ISA_PORTABLE, allowed = widest_allowed;

#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        isa = HUSK_ISA_AVX2;
    if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vl"))
        isa = HUSK_ISA_AVX512;
#endif
    return isa < allowed ? isa : allowed;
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
            return husk_example_of(stride_a) > husk_example_of(stride_b) ? 1 : -1;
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
        stride = husk_size_mul(stride, husk_size_or_one(out->sizes[order[i]]));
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

void husk_lay_out_pointwise(const HuskCall *call)
{
    int order[HUSK_MAX_DIMS];

    if (!inputs_are_contiguous(call))
        follow_input_layout(call, order);
}

typedef struct {
    const HuskCall *call;
    HuskDType dtype;
    const int *order; /* of the result's axes; NULL for row-major */
} Job;

typedef struct {
    HuskWalk walk;
    HuskBlock block;
    const char *repeated; /* the element that @block is filled with, if any */
    int64_t n_repeated;
} Operand;

/* Ends a block with any long row, which can then be read where it lies. */
static int64_t next_block_length(const Operand *operands, int count, int64_t remaining)
{
    int64_t length = husk_block_length(remaining);

    for (int i = 0; i < count; i++) {
        if (operands[i].walk.axes[0].size >= LONG_ROW)
            length = husk_walk_run(&operands[i].walk, length);
    }
    return length;
}

static const void *read_operand(Operand *operand, HuskDType dtype, int64_t count)
{
    HuskWalk *walk = &operand->walk;
    bool repeats = walk->axes[0].stride == 0 && husk_walk_run(walk, count) == count;

    if (repeats && operand->repeated == walk->data && count <= operand->n_repeated) {
        husk_walk_advance(walk, count);
        return &operand->block;
    }
    operand->repeated = repeats ? walk->data : NULL;
    operand->n_repeated = count;
    return husk_walk_read(walk, dtype, &operand->block, count);
}

HUSK_WIDE static void fill_block(HuskBlock *block, HuskDType dtype, double number, int64_t count)
{
    for (int64_t i = 0; dtype == HUSK_FLOAT32 && i < count; i++)
        block->float32s[i] = (float)number;
    for (int64_t i = 0; dtype == HUSK_FLOAT64 && i < count; i++)
        block->float64s[i] = number;
}

static void compute_range(const void *context, int64_t first, int64_t end, int worker)
{
    const Job *job = context;
    const HuskCall *call = job->call;
    const HuskLoops *loops = call->op->loops;
    size_t item = husk_dtype_size(call->out->dtype);
    char *out = (char *)husk_data(call->out) + (size_t)first * item;
    Operand operands[HUSK_MAX_OPERANDS];
    const void *in[HUSK_MAX_OPERANDS] = {0};

    for (int i = 0; i < call->n_in; i++) {
        husk_walk_start(&operands[i].walk, call->in[i], husk_sizes_of(call->out), job->order);
        operands[i].repeated = NULL;
        if (first > 0)
            husk_walk_skip(&operands[i].walk, first);
    }
    while (first < end) {
        int64_t count = next_block_length(operands, call->n_in, end - first);

        for (int i = 0; i < HUSK_MAX_OPERANDS; i++) {
            HuskDType dtype = i < loops->n_conditions ? HUSK_BOOL : job->dtype;

            /* The loops load all three, and ignore those that the op lacks. */
            in[i] = i < call->n_in ? read_operand(&operands[i], dtype, count) : in[i ? i - 1 : 0];
        }
        loops->of[job->dtype](out, in, count);
        out += (size_t)count * item;
        first += count;
    }
}

/* For one block of contiguous floats that are ready to be read, or numbers, setting up the walks
 * would take longer than the loop. Returns false if the operands are not such. */
static bool compute_at_once(const Job *job, int64_t total)
{
    const HuskCall *call = job->call;
    const HuskLoops *loops = call->op->loops;
    const void *in[HUSK_MAX_OPERANDS];
    HuskBlock filled[HUSK_MAX_OPERANDS];

    if (job->order || total == 0 || total > HUSK_BLOCK || !husk_is_float(job->dtype) ||
        loops->n_conditions)
        return false;
    for (int i = 0; i < HUSK_MAX_OPERANDS; i++) {
        const HuskTensor *input = i < call->n_in ? call->in[i] : NULL;

        if (!input) {
            in[i] = i ? in[0] : NULL;
        } else if (input->is_number && input->dtype == HUSK_FLOAT64) {
            fill_block(&filled[i], job->dtype, husk_number_value(input), total);
            in[i] = &filled[i];
        } else if (input->dtype == job->dtype && husk_numel(input) == total) {
            in[i] = husk_data(input);
        } else {
            return false;
        }
    }
    loops->of[job->dtype](husk_data(call->out), in, total);
    return true;
}

bool husk_kernel_pointwise(const HuskCall *call)
{
    const HuskLoops *loops = call->op->loops;
    int order[HUSK_MAX_DIMS];
    Job job = {call, husk_operand_dtype(call, call->in),
               inputs_are_contiguous(call) ? NULL : order};
    int64_t total = husk_numel(call->out);
    bool may_raise = loops->raises || !husk_is_float(job.dtype);

    if (job.order)
        follow_input_layout(call, order);
    if (!compute_at_once(&job, total))
        husk_parallel(may_raise ? 1 : husk_workers_for(total, 1), total, compute_range, &job);
    return !husk_thread.failed;
}
