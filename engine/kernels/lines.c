#include "engine/kernels/lines.h"

#include <stdlib.h>

#include "engine/core/scope.h"
#include "engine/kernels/parallel.h"
#include "engine/kernels/reduce.h"
#include "engine/kernels/vector-math.h"
#include "engine/kernels/walk.h"

enum {
    MOST_INPUTS = 2,
    CHAINS = 16, /* of additions that run side by side, since each waits for the one before */
    COST_PER_ELEMENT = 4,
};

/* Floats arrive as float64 and all else as int64.
 * So do they leave, except that indices are int64. */
typedef struct {
    const HuskCall *call;
    bool real;
    int64_t length;
    const void *in;
    const void *second; /* input, if there is one */
    void *out;
} Line;

struct HuskLineFunction {
    void (*apply)(const Line *line);
    bool gives_one; /* element for the whole line */
};

/* Negative if element @i sorts before element @j. NaN is the largest. */
static int compare(const Line *line, int64_t i, int64_t j)
{
    const double *reals = line->in;
    const int64_t *integers = line->in;

    if (!line->real)
        return (integers[i] > integers[j]) - (integers[i] < integers[j]);
    if (isnan(reals[i]) || isnan(reals[j]))
        return !!isnan(reals[i]) - !!isnan(reals[j]);
    return (reals[i] > reals[j]) - (reals[i] < reals[j]);
}

/* The first NaN wins, whichever end is looked for. */
static void find_extreme(const Line *line, int direction)
{
    const double *reals = line->in;
    int64_t best = 0;

    for (int64_t i = 0; i < line->length; i++) {
        if (line->real && isnan(reals[i])) {
            best = i;
            break;
        }
        if (compare(line, i, best) == direction)
            best = i;
    }
    *(int64_t *)line->out = best;
}

static void argmax(const Line *line)
{
    find_extreme(line, 1);
}

static void argmin(const Line *line)
{
    find_extreme(line, -1);
}

/* The latest of equals wins, and a NaN beats every number. */
static void find_running_extremes(const Line *line, int direction)
{
    const double *reals = line->in;
    int64_t *indices = line->out;

    for (int64_t i = 0, best = 0; i < line->length; i++) {
        bool has_nan = line->real && (isnan(reals[i]) || isnan(reals[best]));

        if (has_nan ? isnan(reals[i]) : compare(line, i, best) != -direction)
            best = i;
        indices[i] = best;
    }
}

static void running_argmax(const Line *line)
{
    find_running_extremes(line, 1);
}

static void running_argmin(const Line *line)
{
    find_running_extremes(line, -1);
}

static int compare_stably(const void *a, const void *b, void *context)
{
    const Line *line = context;
    int64_t i = *(const int64_t *)a;
    int64_t j = *(const int64_t *)b;
    int order = line->call->args[1].flag ? compare(line, j, i) : compare(line, i, j);

    return order ? order : (i > j) - (i < j);
}

static void argsort(const Line *line)
{
    int64_t *indices = line->out;

    for (int64_t i = 0; i < line->length; i++)
        indices[i] = i;
    qsort_r(indices, (size_t)line->length, sizeof *indices, compare_stably, (void *)line);
}

#define SCAN(T, operator)                             \
    for (int64_t i = 0; i < line->length; i++) {      \
        T *out = line->out;                           \
        T next = ((const T *)line->in)[i];            \
                                                      \
        out[i] = i ? out[i - 1] operator next : next; \
    }

static void cumsum(const Line *line)
{
    if (line->real) {
        SCAN(double, +)
    } else {
        SCAN(int64_t, +)
    }
}

static void cumprod(const Line *line)
{
    if (line->real) {
        SCAN(double, *)
    } else {
        SCAN(int64_t, *)
    }
}

static void logcumsumexp(const Line *line)
{
    const double *in = line->in;
    double *out = line->out;
    double total = -INFINITY;

    for (int64_t i = 0; i < line->length; i++) {
        if (!isinf(total) || total != in[i])
            total = fmax(total, in[i]) + log1p(exp(-fabs(total - in[i])));
        out[i] = total;
    }
}

static double largest(const Line *line)
{
    const double *in = line->in;
    double most = -INFINITY;

    for (int64_t i = 0; i < line->length; i++)
        most = in[i] > most ? in[i] : most;
    return most;
}

HUSK_WIDE static double dot(const double *a, const double *b, int64_t count)
{
    double chains[CHAINS] = {0}, sum = 0;
    int64_t i = 0;

    for (; i + CHAINS <= count; i += CHAINS) {
        for (int j = 0; j < CHAINS; j++)
            chains[j] += a[i + j] * b[i + j];
    }
    for (int j = 0; i > 0 && j < CHAINS; j++)
        sum += chains[j];
    for (; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Sets the output to exp(x - @shift), and returns its sum. */
static double exponentiate(const Line *line, double shift)
{
    const double *in = line->in;
    double *out = line->out;

    for (int64_t done = 0; done < line->length; done += HUSK_BLOCK) {
        int64_t count = husk_block_length(line->length - done);
        double shifted[HUSK_BLOCK];

        for (int64_t i = 0; i < count; i++)
            shifted[i] = in[done + i] - shift;
        husk_loops_exp.of[HUSK_FLOAT64](out + done, (const void *[]){shifted, shifted, shifted},
                                        count);
    }
    return husk_sum_of(out, line->length);
}

static void softmax(const Line *line)
{
    double sum = exponentiate(line, largest(line));
    double *out = line->out;

    for (int64_t i = 0; i < line->length; i++)
        out[i] /= sum;
}

static void log_softmax(const Line *line)
{
    double shift = largest(line);
    double log_sum = log(exponentiate(line, shift));
    const double *in = line->in;
    double *out = line->out;

    for (int64_t i = 0; i < line->length; i++)
        out[i] = in[i] - shift - log_sum;
}

static void logsumexp(const Line *line)
{
    double most = largest(line);
    double shift = isinf(most) ? 0 : most;

    *(double *)line->out = shift + log(exponentiate(line, shift));
}

static void norm(const Line *line)
{
    *(double *)line->out = sqrt(dot(line->in, line->in, line->length));
}

/* Sets the output to @x less its mean, and returns what would scale that to a variance of 1. */
HUSK_WIDE static double centre(const Line *line, const double *x)
{
    int64_t count = line->length;
    double mean = husk_sum_of(x, count) / (double)count;
    double *out = line->out;

    for (int64_t i = 0; i < count; i++)
        out[i] = x[i] - mean;
    return 1 / sqrt(dot(out, out, count) / (double)count + line->call->args[1].real);
}

HUSK_WIDE static void standardize(const Line *line)
{
    double scale = centre(line, line->in);
    double *out = line->out;

    for (int64_t i = 0; i < line->length; i++)
        out[i] *= scale;
}

HUSK_WIDE static void standardize_backward(const Line *line)
{
    const double *seed = line->in;
    double *out = line->out;
    double scale = centre(line, line->second), count = (double)line->length;
    double mean = husk_sum_of(seed, line->length) / count;
    double slope = dot(seed, out, line->length) / count * scale * scale;

    for (int64_t i = 0; i < line->length; i++)
        out[i] = (seed[i] - mean - out[i] * slope) * scale;
}

const HuskLineFunction husk_line_argmax = {argmax, true};
const HuskLineFunction husk_line_argmin = {argmin, true};
const HuskLineFunction husk_line_argsort = {argsort, false};
const HuskLineFunction husk_line_cumprod = {cumprod, false};
const HuskLineFunction husk_line_cumsum = {cumsum, false};
const HuskLineFunction husk_line_log_softmax = {log_softmax, false};
const HuskLineFunction husk_line_logsumexp = {logsumexp, true};
const HuskLineFunction husk_line_norm = {norm, true};
const HuskLineFunction husk_line_logcumsumexp = {logcumsumexp, false};
const HuskLineFunction husk_line_running_argmax = {running_argmax, false};
const HuskLineFunction husk_line_running_argmin = {running_argmin, false};
const HuskLineFunction husk_line_softmax = {softmax, false};
const HuskLineFunction husk_line_standardize = {standardize, false};
const HuskLineFunction husk_line_standardize_backward = {standardize_backward, false};

static uint64_t axes_of_line(const HuskCall *call)
{
    if (call->signature->parameters[call->n_in].type == HUSK_TYPE_DIMS)
        return husk_dim_mask(call->args[0].ints);
    return call->in[0]->ndim ? UINT64_C(1) << call->args[0].integer : 0;
}

typedef struct {
    Line line;
    int order[HUSK_MAX_DIMS]; /* of the inputs' axes, with those of a line last */
    int64_t written;          /* elements for each line */
    double *buffers;          /* for each worker: the output's, and then each input's */
} Job;

static int64_t buffer_length(const Job *job)
{
    return job->line.length + 1;
}

static void apply_to_lines(const void *context, int64_t first, int64_t end, int worker)
{
    const Job *job = context;
    const HuskCall *call = job->line.call;
    const HuskLineFunction *function = call->op->loops;
    double *buffers = job->buffers + buffer_length(job) * (call->n_in + 1) * worker;
    Line line = job->line;
    const void **inputs[MOST_INPUTS] = {&line.in, &line.second};
    HuskWalk from[MOST_INPUTS], to;

    line.out = buffers;
    for (int i = 0; i < call->n_in && i < MOST_INPUTS; i++) {
        husk_walk_start(&from[i], call->in[i], husk_sizes_of(call->in[i]), job->order);
        husk_walk_skip(&from[i], first * line.length);
    }
    husk_walk_start(&to, call->out, husk_sizes_of(call->out),
                    function->gives_one ? NULL : job->order);
    husk_walk_skip(&to, first * job->written);
    for (; first < end; first++) {
        for (int i = 0; i < call->n_in && i < MOST_INPUTS; i++)
            *inputs[i] = husk_walk_read(&from[i], line.real ? HUSK_FLOAT64 : HUSK_INT64,
                                        buffers + buffer_length(job) * (i + 1), line.length);
        function->apply(&line);
        husk_walk_write(&to, husk_is_float(call->out->dtype) ? HUSK_FLOAT64 : HUSK_INT64, line.out,
                        job->written);
    }
}

bool husk_kernel_lines(const HuskCall *call)
{
    const HuskLineFunction *function = call->op->loops;
    const HuskTensor *in = call->in[0];
    bool real = husk_is_float(call->out->dtype) || husk_is_float(in->dtype);
    Job job = {.line = {.call = call, .real = real, .length = 1}};

    if (husk_numel(call->out) == 0)
        return true;
    for (int i = husk_order_with_last(in->ndim, axes_of_line(call), job.order); i < in->ndim; i++)
        job.line.length *= in->sizes[job.order[i]];
    job.written = function->gives_one ? 1 : job.line.length;

    int64_t n_lines = husk_numel(call->out) / job.written;
    int workers = husk_workers_for(n_lines, husk_size_mul(job.line.length, COST_PER_ELEMENT));

    job.buffers = HUSK_SCRATCH(double, buffer_length(&job) * (call->n_in + 1) * workers);
    if (job.buffers)
        husk_parallel(workers, n_lines, apply_to_lines, &job);
    return job.buffers != NULL;
}
