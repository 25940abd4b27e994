#include "tests/engine/subject.h"

#include "engine/core/dispatch.h"
#include "engine/core/memory.h"
#include "engine/core/scope.h"
#include "tests/engine/fixture.h"

static bool is_variable(const HuskTensor *tensor)
{
    return !tensor->is_number;
}

static bool is_real(const HuskTensor *tensor)
{
    return husk_is_float(tensor->dtype);
}

static HuskTensors filter(HuskTensors tensors, bool (*wanted)(const HuskTensor *))
{
    HuskTensor **kept = HUSK_SCRATCH(HuskTensor *, tensors.count);
    int count = 0;

    for (int i = 0; kept && i < tensors.count; i++) {
        if (wanted(tensors.items[i]))
            kept[count++] = tensors.items[i];
    }
    return (HuskTensors){kept, count};
}

/* For the ops whose derivatives hold only among symmetric matrices. */
static HuskTensor *positive_definite(HuskTensor *root)
{
    int64_t size = root->sizes[root->ndim - 1];
    HuskTensor *gram = husk_matmul(root, husk_transpose(root, -1, -2));

    return husk_add(gram, husk_eye(size, size, root->dtype));
}

static bool call_op(HuskTensors inputs, HuskReturn *result, void *context)
{
    const Subject *subject = context;
    HuskTensor *in[MAX_SAMPLE_INPUTS];
    HuskCall call = subject->call;
    HuskTensor *out;

    for (int i = 0, next = 0; i < call.n_in; i++)
        in[i] = next < inputs.count && is_variable(call.in[i]) ? inputs.items[next++] : call.in[i];
    if (call.n_in > 0 && subject->sample->text[0] == 'y')
        in[0] = positive_definite(in[0]);
    call.in = in;
    if (call.in_place) {
        HuskTensor *base = husk_stack(HUSK_TENSORS(in[0], in[0]), -1);

        in[0] = husk_select(base, -1, 1);
        husk_dispatch(&call);
        result->outputs = husk_tensors_copy(HUSK_TENSORS(husk_select(base, -1, 1)));
        return !husk_error_pending();
    }
    out = husk_dispatch(&call);
    if (out)
        result->outputs =
            husk_tensors_copy(call.signature->returns_many ? call.results : HUSK_TENSORS(out));
    return !husk_error_pending();
}

static bool keep_real_results(HuskTensors inputs, HuskReturn *result, void *context)
{
    if (call_op(inputs, result, context))
        result->outputs = filter(result->outputs, is_real);
    return !husk_error_pending();
}

static bool push(HuskTensors inputs, HuskReturn *result, void *context)
{
    const Subject *subject = context;
    HuskResult pushed;

    husk_jvp_with(&subject->real_results, inputs, subject->tangents,
                  &(HuskOptions){.constant = subject->constant}, &pushed);
    result->outputs = pushed.derivatives;
    return !husk_error_pending();
}

static bool pull(HuskTensors inputs, HuskReturn *result, void *context)
{
    const Subject *subject = context;
    HuskResult primal;
    HuskPullback *pullback = husk_vjp_with(&subject->real_results, inputs,
                                           &(HuskOptions){.constant = subject->constant}, &primal);

    husk_pullback_apply(pullback, subject->cotangents, &result->outputs);
    husk_pullback_free(pullback);
    return !husk_error_pending();
}

HuskTensors apply(const HuskFunction *f, HuskTensors inputs)
{
    HuskReturn result = {0};

    return f->body(inputs, &result, f->context) ? result.outputs : (HuskTensors){0};
}

HuskTensors redraw(const Subject *subject)
{
    HuskCall call = sample_call(subject->entry, subject->sample);

    return filter(husk_inputs(&call), is_variable);
}

HuskTensors samples_like(HuskTensors tensors)
{
    HuskTensor **drawn = HUSK_SCRATCH(HuskTensor *, tensors.count);

    for (int i = 0; i < tensors.count; i++)
        drawn[i] = sample_like(tensors.items[i]);
    return (HuskTensors){drawn, tensors.count};
}

void report(const Subject *subject, const char *what)
{
    cr_expect_fail("%s%s with %s: %s. %s", subject->entry->op->name, subject->entry->op->signature,
                   subject->sample->text, what, husk_error_take() ? husk_error_message() : "");
}

static void set_functions(Subject *subject)
{
    subject->op = (HuskFunction){call_op, subject, "op", NULL};
    subject->real_results = (HuskFunction){keep_real_results, subject, "op", NULL};
    subject->pushforward = (HuskFunction){push, subject, "jvp", NULL};
    subject->pullback = (HuskFunction){pull, subject, "vjp", NULL};
}

void make_in_place(const Subject *subject, Subject *writing)
{
    *writing = *subject;
    writing->call.in_place = subject->entry->in_place;
    set_functions(writing);
}

static void examine(Subject *subject, void (*check)(const Subject *subject))
{
    HUSK_SCOPE(scope);

    subject->call = sample_call(subject->entry, subject->sample);
    subject->inputs = filter(husk_inputs(&subject->call), is_variable);
    for (int i = 0; i < subject->inputs.count; i++)
        subject->constant[i] = !is_real(subject->inputs.items[i]);
    set_functions(subject);
    subject->tangents = samples_like(filter(subject->inputs, is_real));
    subject->cotangents = samples_like(apply(&subject->real_results, subject->inputs));

    if (!husk_error_pending())
        check(subject);
    else if (subject->sample->may_be_refused)
        husk_error_take();
    if (husk_error_pending())
        report(subject, "it fails");
}

void for_each_subject(void (*check)(const Subject *subject))
{
    const HuskEntry *entries;
    int n_entries = husk_op_table(&entries);

    cr_assert_gt(n_entries, 0);
    for (const HuskEntry *entry = entries; entry < entries + n_entries; entry++) {
        Sample samples[MAX_SAMPLES];

        for (int i = samples_of(entry, samples) - 1; i >= 0; i--) {
            Subject subject = {.entry = entry, .sample = &samples[i]};
            long before = husk_live_blocks();

            husk_manual_seed(1);
            examine(&subject, check);
            if (husk_live_blocks() != before)
                report(&subject, "it leaks");
        }
    }
}
