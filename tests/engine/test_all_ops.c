/* What must hold for every op in the table. */
#include <math.h>

#include "engine/core/memory.h"
#include "engine/core/scope.h"
#include "engine/kernels/pointwise.h"
#include "engine/ops/linalg/matrices.h"
#include "engine/wrappers/fake.h"
#include "tests/engine/fixture.h"
#include "tests/engine/subject.h"

#define STEP 1e-6
#define DIFFERENCE_TOLERANCE 1e-6
#define ROUNDING_TOLERANCE 1e-11

enum {
    LANES = 2
};

static void loop_quietly(void)
{
    husk_set_vmap_fallback(HUSK_FALLBACK_QUIET);
}

TestSuite(all_ops, .init = loop_quietly, .fini = expect_nothing_left);

static bool all_close(HuskTensors found, HuskTensors expected, double tolerance)
{
    bool close = !husk_error_pending() && found.count == expected.count;

    for (int i = 0; close && i < found.count; i++) {
        close = found.items[i]->dtype == expected.items[i]->dtype &&
                are_close(found.items[i], expected.items[i], tolerance);
    }
    return close;
}

Test(all_ops, have_signatures_that_parse)
{
    const HuskEntry *entries;

    for (int i = 0, count = husk_op_table(&entries); i < count; i++) {
        HuskSignature signature;

        cr_expect(husk_signature_parse(entries[i].op->signature, &signature), "%s",
                  entries[i].op->name);
    }
}

/* ---- Derivatives ---- */

static bool has_derivatives(const Subject *subject)
{
    const HuskOp *op = subject->entry->op;
    bool cuts_the_path =
        op == &husk_op_detach || op == &husk_op_lift_fresh || op == &husk_op_weigh_gradient;

    /* These need inputs that belong together. The decompositions that call them are checked. */
    if (op->kernel == husk_kernel_factor || op == &husk_op_eigh_factors ||
        op == &husk_op_svd_factors)
        return false;
    return subject->tangents.count && subject->cotangents.count && !op->random && !cuts_the_path;
}

static HuskTensors moved(const Subject *subject, HuskTensors direction, double distance)
{
    HuskTensor **inputs = HUSK_SCRATCH(HuskTensor *, subject->inputs.count);

    for (int i = 0, next = 0; i < subject->inputs.count; i++) {
        inputs[i] = subject->inputs.items[i];
        if (!subject->constant[i])
            inputs[i] =
                husk_add(inputs[i], husk_mul(direction.items[next++], husk_number(distance)));
    }
    return (HuskTensors){inputs, subject->inputs.count};
}

static HuskTensors central_difference(const Subject *subject, const HuskFunction *f,
                                      HuskTensors direction)
{
    HuskTensors ahead = apply(f, moved(subject, direction, STEP));
    HuskTensors behind = apply(f, moved(subject, direction, -STEP));
    HuskTensor **slopes = HUSK_SCRATCH(HuskTensor *, behind.count);

    for (int i = 0; i < behind.count; i++)
        slopes[i] = husk_div(husk_sub(ahead.items[i], behind.items[i]), husk_number(2 * STEP));
    return (HuskTensors){slopes, behind.count};
}

/* NaN if the shapes differ. */
static double inner_product(HuskTensors a, HuskTensors b)
{
    double total = a.count == b.count ? 0 : NAN;

    for (int i = 0; i < a.count && !isnan(total); i++) {
        const double *left = elements_of(a.items[i]);
        const double *right = elements_of(b.items[i]);

        if (!husk_sizes_eq(husk_sizes_of(a.items[i]), husk_sizes_of(b.items[i])))
            return NAN;
        for (int64_t j = 0; j < husk_numel(a.items[i]); j++)
            total += left[j] * right[j];
    }
    return total;
}

static void check_derivatives_of(const Subject *subject, const HuskFunction *f)
{
    HuskOptions options = {.constant = subject->constant};
    HuskTensors direction = samples_like(subject->tangents);
    HuskTensors slopes = central_difference(subject, f, direction);
    HuskTensors weights = samples_like(slopes);
    double expected = inner_product(weights, slopes);
    HuskTensors gradients;
    HuskResult result;

    /* Such as the variance of one element. */
    if (subject->sample->may_be_refused && isnan(expected))
        return;
    husk_jvp_with(f, subject->inputs, direction, &options, &result);
    if (!all_close(result.derivatives, slopes, DIFFERENCE_TOLERANCE))
        report(subject, f == &subject->real_results ? "wrong jvp" : "wrong jvp of a derivative");

    HuskPullback *pullback = husk_vjp_with(f, subject->inputs, &options, &result);
    husk_pullback_apply(pullback, weights, &gradients);
    husk_pullback_free(pullback);
    if (!(fabs(inner_product(gradients, direction) - expected) <=
          DIFFERENCE_TOLERANCE * (1 + fabs(expected))))
        report(subject, f == &subject->real_results ? "wrong vjp" : "wrong vjp of a derivative");
}

static void check_first_order(const Subject *subject)
{
    if (has_derivatives(subject))
        check_derivatives_of(subject, &subject->real_results);
}

static void check_second_order(const Subject *subject)
{
    if (has_derivatives(subject)) {
        check_derivatives_of(subject, &subject->pushforward);
        check_derivatives_of(subject, &subject->pullback);
    }
}

Test(all_ops, have_the_derivatives_that_finite_differences_give)
{
    for_each_subject(check_first_order);
}

Test(all_ops, have_the_second_derivatives_that_finite_differences_give)
{
    for_each_subject(check_second_order);
}

/* ---- vmap ---- */

/* Stacks entry @i of each lane's list. */
static HuskTensor *stacked(const HuskTensors lanes[LANES], int i, int64_t dim)
{
    HuskTensor *slices[LANES];

    for (int lane = 0; lane < LANES; lane++)
        slices[lane] = lanes[lane].items[i];
    return husk_stack((HuskTensors){slices, LANES}, dim);
}

static bool agrees_with_loop(const Subject *subject, const HuskFunction *f, const int64_t *in_dims)
{
    HUSK_SCOPE(scope);
    HuskTensor *batches[MAX_SAMPLE_INPUTS];
    HuskTensors inputs[LANES], outputs[LANES];
    int count = subject->inputs.count;
    HuskResult result;

    for (int lane = 0; lane < LANES; lane++) {
        HuskTensor **items = HUSK_SCRATCH(HuskTensor *, count);
        HuskTensors drawn = redraw(subject);

        for (int i = 0; i < count; i++)
            items[i] = (in_dims[i] == HUSK_UNMAPPED ? subject->inputs : drawn).items[i];
        inputs[lane] = (HuskTensors){items, count};
        outputs[lane] = apply(f, inputs[lane]);
    }
    for (int i = 0; i < count; i++)
        batches[i] =
            in_dims[i] == HUSK_UNMAPPED ? inputs[0].items[i] : stacked(inputs, i, in_dims[i]);
    if (!husk_vmap_with(f, (HuskTensors){batches, count}, &(HuskOptions){.in_dims = in_dims},
                        &result))
        return false;

    HuskTensor **expected = HUSK_SCRATCH(HuskTensor *, outputs[0].count);
    for (int i = 0; i < outputs[0].count; i++)
        expected[i] = stacked(outputs, i, 0);
    return all_close(result.values, (HuskTensors){expected, outputs[0].count}, ROUNDING_TOLERANCE);
}

/* The shape of these ops' results depends on the values in an input. */
static bool cannot_be_batched(const Subject *subject, int input)
{
    const HuskOp *op = subject->entry->op;
    HuskDType dtype = subject->inputs.items[input]->dtype;

    if (op == &husk_op_bincount || op == &husk_op_repeat_each || op == &husk_op_repeat_positions)
        return dtype == HUSK_INT64;
    if (op == &husk_op_index || op == &husk_op_masked_select)
        return dtype == HUSK_BOOL;
    /* as_strided speaks of memory, so needs each lane in one piece. Its primitive is `windows`. */
    return op == &husk_op_as_strided || op == &husk_op_nonzero || op == &husk_op_argwhere ||
           op == &husk_op_where_true || op == &husk_op_unique;
}

/* Counts through every choice of batch axes, starting from none. Returns false after the last. */
static bool next_in_dims(const Subject *subject, int64_t *in_dims)
{
    for (int i = 0; i < subject->inputs.count; i++) {
        if (!cannot_be_batched(subject, i) && in_dims[i] < subject->inputs.items[i]->ndim) {
            in_dims[i] = in_dims[i] == HUSK_UNMAPPED ? 0 : in_dims[i] + 1;
            return true;
        }
        in_dims[i] = HUSK_UNMAPPED;
    }
    return false;
}

static void check_batching_of(const Subject *subject, const HuskFunction *f)
{
    int64_t in_dims[MAX_SAMPLE_INPUTS];

    for (int i = 0; i < MAX_SAMPLE_INPUTS; i++)
        in_dims[i] = HUSK_UNMAPPED;
    while (!subject->entry->op->random && next_in_dims(subject, in_dims)) {
        if (!agrees_with_loop(subject, f, in_dims)) {
            report(subject, f == &subject->op ? "wrong vmap" : "wrong vmap of a derivative");
            return;
        }
    }
}

static void check_batching(const Subject *subject)
{
    check_batching_of(subject, &subject->op);
}

static void check_batched_derivatives(const Subject *subject)
{
    if (has_derivatives(subject)) {
        check_batching_of(subject, &subject->pushforward);
        check_batching_of(subject, &subject->pullback);
    }
}

Test(all_ops, give_under_vmap_what_a_loop_gives_wherever_the_batch_axes_are)
{
    for_each_subject(check_batching);
}

Test(all_ops, have_derivatives_that_do_so_too)
{
    for_each_subject(check_batched_derivatives);
}

/* ---- In place ---- */

static void check_in_place(const Subject *subject)
{
    HuskTensors results = apply(&subject->op, subject->inputs);
    const HuskTensor *self = subject->call.n_in ? subject->call.in[0] : husk_none();

    if (!subject->entry->in_place[0] || subject->entry->op->random || self->is_number ||
        results.items[0]->dtype != self->dtype ||
        !husk_sizes_eq(husk_sizes_of(results.items[0]), husk_sizes_of(self)))
        return;

    Subject writing;
    make_in_place(subject, &writing);
    if (!all_close(apply(&writing.op, subject->inputs), results, ROUNDING_TOLERANCE))
        report(subject, "wrong in place");
    if (!has_derivatives(subject))
        return;
    if (!all_close(apply(&writing.pushforward, subject->inputs),
                   apply(&subject->pushforward, subject->inputs), ROUNDING_TOLERANCE))
        report(subject, "wrong jvp in place");
    if (!all_close(apply(&writing.pullback, subject->inputs),
                   apply(&subject->pullback, subject->inputs), ROUNDING_TOLERANCE))
        report(subject, "wrong vjp in place");
}

Test(all_ops, give_the_same_values_and_derivatives_in_place_through_a_view)
{
    for_each_subject(check_in_place);
}

static void check_functionalized(const Subject *subject)
{
    HuskResult result;

    if (subject->entry->op->random)
        return;
    husk_functionalize_with(&subject->op, subject->inputs, &(HuskOptions){.remove_views = true},
                            &result);
    if (!all_close(result.values, apply(&subject->op, subject->inputs), ROUNDING_TOLERANCE))
        report(subject, "wrong under functionalize");
}

Test(all_ops, give_the_same_under_functionalize)
{
    for_each_subject(check_functionalized);
}

/* ---- Without values ---- */

static bool reads_values(const Subject *subject)
{
    for (int i = 0; i < subject->inputs.count; i++) {
        if (cannot_be_batched(subject, i))
            return subject->entry->op != &husk_op_as_strided;
    }
    return false;
}

static bool have_one_layout(const HuskTensor *a, const HuskTensor *b)
{
    bool same = a->dtype == b->dtype && husk_sizes_eq(husk_sizes_of(a), husk_sizes_of(b));

    for (int dim = 0; same && husk_numel(a) && dim < a->ndim; dim++)
        same = a->sizes[dim] == 1 || husk_strides(a)[dim] == husk_strides(b)[dim];
    return same;
}

static void check_faked(const Subject *subject)
{
    HUSK_KEEP_FAKE_MODE;
    HuskTensors expected = apply(&subject->op, subject->inputs), found;
    HuskTensor *fakes[MAX_SAMPLE_INPUTS];

    if (reads_values(subject))
        return;
    husk_thread.fake_mode = husk_fake_mode_new(false, NULL);
    for (int i = 0; i < subject->inputs.count; i++)
        fakes[i] = husk_fake_from(husk_thread.fake_mode, subject->inputs.items[i], false);
    found = apply(&subject->op, (HuskTensors){fakes, subject->inputs.count});

    bool agrees = !husk_error_pending() && found.count == expected.count;
    for (int i = 0; agrees && i < found.count; i++)
        agrees = have_one_layout(found.items[i], expected.items[i]);
    if (!agrees)
        report(subject, "another layout on fake tensors");
    husk_fake_mode_free(husk_thread.fake_mode);
}

Test(all_ops, give_fake_tensors_the_layouts_of_real_ones)
{
    for_each_subject(check_faked);
}

static void check_symbolic_graph_of(const Subject *subject, const HuskFunction *f)
{
    HuskGraph *graph = husk_capture(f, subject->inputs, &(HuskCaptureOptions){.symbolic = true});
    HuskTensors found;

    if (!graph || !husk_graph_run(graph, subject->inputs, &found) ||
        !all_close(found, apply(f, subject->inputs), ROUNDING_TOLERANCE))
        report(subject, f == &subject->op ? "wrong with symbolic sizes"
                                          : "a derivative is wrong with symbolic sizes");
    husk_graph_free(graph);
}

static void check_symbolic(const Subject *subject)
{
    if (subject->entry->op->random || reads_values(subject))
        return;
    check_symbolic_graph_of(subject, &subject->op);
    if (has_derivatives(subject)) {
        check_symbolic_graph_of(subject, &subject->pushforward);
        check_symbolic_graph_of(subject, &subject->pullback);
    }
}

Test(all_ops, give_the_same_from_a_graph_with_symbolic_sizes)
{
    for_each_subject(check_symbolic);
}

/* ---- Kernels and memory ---- */

static void check_portable_kernels(const Subject *subject)
{
    HuskTensors expected;

    husk_manual_seed(2);
    husk_limit_isa(HUSK_ISA_PORTABLE);
    expected = apply(&subject->op, subject->inputs);
    husk_manual_seed(2);
    husk_limit_isa(HUSK_ISA_AVX512);
    if (!all_close(apply(&subject->op, subject->inputs), expected, ROUNDING_TOLERANCE))
        report(subject, "the portable and vector kernels differ");
}

Test(all_ops, give_the_same_on_any_processor)
{
    for_each_subject(check_portable_kernels);
}

static void fail_each_allocation(const Subject *subject, const HuskFunction *f)
{
    for (long count = 1;; count++) {
        HUSK_SCOPE(scope);

        husk_fail_allocation(count);
        apply(f, subject->inputs);
        if (husk_fail_allocation(0) > 0)
            return;
        if (husk_error_take() != HUSK_ERROR_MEMORY || husk_current_level() != 0)
            report(subject, "a failed allocation is not reported");
    }
}

static bool map_pullback(HuskTensors inputs, HuskReturn *result, void *context)
{
    const Subject *subject = context;
    HuskTensor *batches[MAX_SAMPLE_INPUTS];
    int64_t in_dims[MAX_SAMPLE_INPUTS];
    HuskResult mapped;

    for (int i = 0; i < inputs.count; i++) {
        batches[i] = subject->constant[i] ? inputs.items[i] : husk_unsqueeze(inputs.items[i], -1);
        in_dims[i] = subject->constant[i] ? HUSK_UNMAPPED : -1;
    }
    return husk_vmap_with(&subject->pullback, (HuskTensors){batches, inputs.count},
                          &(HuskOptions){.in_dims = in_dims}, &mapped);
}

static void check_failed_allocations(const Subject *subject)
{
    fail_each_allocation(subject, &subject->op);
    if (has_derivatives(subject)) {
        fail_each_allocation(subject, &subject->pushforward);
        fail_each_allocation(subject, &(HuskFunction){map_pullback, (void *)subject, NULL, NULL});
    }
}

Test(all_ops, report_each_allocation_that_fails_and_leak_nothing)
{
    for_each_subject(check_failed_allocations);
}
