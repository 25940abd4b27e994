#include "engine/higher_order/body.h"

#include <husk/ops.h>
#include <stdarg.h>
#include <string.h>

#include "engine/core/describe.h"
#include "engine/higher_order/lanes.h"
#include "engine/transforms/capture.h"
#include "engine/transforms/edge.h"
#include "engine/wrappers/fake.h"

enum {
    MESSAGE_BYTES = 1024
};

bool husk_refuse_result(const HuskFunction *f, const char *cause, HuskTensor *culprit,
                        const char *format, ...)
{
    const HuskOrigin *origin = f->origin;
    HuskPlace *place = !origin               ? NULL
                       : origin->returned_at ? origin->returned_at
                                             : origin->defined_at;
    char message[MESSAGE_BYTES];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (place) {
        size_t used = strlen(message);
        const char *slash = strrchr(place->file, '/');
        const char *text;
        int length;

        husk_place_quote(place, &text, &length);
        snprintf(message + used, sizeof message - used, "\n  %s:%d: %.*s",
                 slash ? slash + 1 : place->file, place->line, length, text);
    }
    husk_error_set(&(HuskError){.kind = HUSK_ERROR_RUNTIME,
                                .cause = cause,
                                .message = message,
                                .culprit = culprit,
                                .place = place});
    return false;
}

/* ---- Calling the function, inside its enclosure ---- */

typedef struct {
    const HuskControl *control;
    int which;
} Callee;

static bool check_results(const Callee *callee, HuskTensors outputs)
{
    const HuskFunction *f = &callee->control->bodies[callee->which].function;
    const char *name = callee->control->op->name;
    const char *role = callee->control->op->roles[callee->which];

    for (int i = 0; i < outputs.count; i++) {
        HuskTensor *output = outputs.items[i];

        if (husk_is_fake(output) && !husk_is_faking() && !husk_fake_mode_of(output) &&
            !husk_innermost(output)->subclass) {
            return husk_refuse_result(
                f, HUSK_ESCAPED_TENSOR, output,
                "%s: %s returns a result without values. It has used a tensor "
                "that a function kept while it was only traced",
                name, role);
        }
        if (husk_memory_predates(output, husk_thread.enclosure)) {
            return husk_refuse_result(f, HUSK_BRANCH_ALIAS, output,
                                      "%s: %s returns %s, which is a tensor from outside it or a "
                                      "view of one. Return a clone() of it",
                                      name, role, husk_show(output).text);
        }
        for (int earlier = 0; earlier < i; earlier++) {
            if (husk_share_memory(output, outputs.items[earlier])) {
                return husk_refuse_result(f, HUSK_BRANCH_ALIAS, output,
                                          "%s: results %d and %d of %s share their memory. Return "
                                          "a clone() for one of them",
                                          name, earlier, i, role);
            }
        }
    }
    return true;
}

static bool call_body(HuskTensors inputs, HuskReturn *result, void *context)
{
    const Callee *callee = context;
    const HuskControl *control = callee->control;
    const HuskBody *body = &control->bodies[callee->which];
    bool is_test = control->op == &husk_control_while && callee->which == 0;

    if (body->graph)
        return husk_graph_replay(body->graph, inputs, (HuskTensors){0}, &result->outputs);
    if (!husk_call_function(&body->function, inputs, result, control->op->name))
        return false;
    husk_thread.asker = HUSK_ASKER_TRANSFORM;
    if (body->derived)
        result->outputs = husk_unalias(result->outputs, inputs);
    return !husk_thread.failed &&
           (body->derived || is_test || check_results(callee, result->outputs));
}

/* ---- Running ---- */

typedef struct {
    HuskEnclosure enclosure;
    HuskTensor *mask;
} Run;

static HuskTensor *replace_idle_lanes(HuskEnclosure *enclosure, HuskTensor *outside)
{
    return husk_fill_idle_lanes(husk_admit(outside), ((Run *)enclosure)->mask);
}

/* This replaces nothing, but leaves a list of what was used. */
static HuskTensor *only_notice(HuskEnclosure *enclosure, HuskTensor *outside)
{
    return husk_admit(outside);
}

static HuskTensors variables_met(const HuskEnclosure *enclosure)
{
    const HuskTensorMap *met = &enclosure->replaced;
    HuskTensor **variables = HUSK_SCRATCH(HuskTensor *, met->count);
    int count = 0;

    for (int i = 0; variables && i < met->capacity; i++) {
        if (met->slots[i].key && met->slots[i].key->node)
            variables[count++] = husk_scope_adopt(husk_tensor_ref(met->slots[i].key));
    }
    return (HuskTensors){variables, count};
}

static HuskEvent scope_of(const HuskControl *control, int which, HuskTensors inputs,
                          const HuskTurn *turn)
{
    const HuskBody *body = &control->bodies[which];
    bool shows_mask = turn->mask && husk_observed();

    return (HuskEvent){
        .step = HUSK_STEP_SCOPE,
        .name = control->op->roles[which],
        .action = husk_is_faking() ? HUSK_SCOPE_TRACED
                  : shows_mask     ? HUSK_SCOPE_MASKED
                                   : HUSK_SCOPE_RAN,
        .inputs = shows_mask ? husk_tensors_join(HUSK_TENSORS(turn->mask), inputs) : inputs,
        .function = husk_body_name(body),
        .origin = body->function.origin,
        .graph = body->graph,
        .iteration = turn->is_iteration ? &turn->iteration : NULL,
    };
}

HuskTensors husk_body_run(const HuskControl *control, int which, HuskTensors inputs, HuskTurn *turn)
{
    HUSK_KEEP_POSTURE;
    bool notices = turn->dispensable && !husk_thread.top && !husk_thread.no_grad;
    Run run = {{control->op->roles[which], control->op->name, turn->traced, turn->dispensable,
                .replace = turn->has_idle_lanes ? replace_idle_lanes
                           : notices            ? only_notice
                                                : NULL,
                .capture = husk_current_capture()},
               turn->mask};
    HuskReturn returned = {0};

    if (husk_thread.failed)
        return (HuskTensors){0};
    husk_enclosure_open(&run.enclosure);

    HuskEvent scope = scope_of(control, which, inputs, turn);
    husk_observe_begin(&scope);

    bool gives = call_body(inputs, &returned, &(Callee){control, which});
    if (turn->dispensable && run.enclosure.wanted_values) {
        husk_error_take();
        gives = false;
    }
    husk_observe_end(&scope, gives ? returned.outputs : (HuskTensors){0});
    if (notices)
        turn->skipped_variables = variables_met(&run.enclosure);
    husk_enclosure_close(&run.enclosure);
    return gives && !husk_thread.failed ? returned.outputs : (HuskTensors){0};
}

/* The sum of none of its elements is zero, whatever they are. */
static HuskTensor *zero_from(HuskTensor *variable)
{
    return husk_sum(husk_narrow(husk_unsqueeze(variable, 0), 0, 0, 0), HUSK_NO_INTS, false);
}

HuskTensors husk_tie_skipped(HuskTensors outputs, const HuskTurn *turn)
{
    HuskTensors variables = turn->skipped_variables;
    HuskTensor **tied = variables.count ? HUSK_SCRATCH(HuskTensor *, outputs.count) : NULL;
    HuskTensor *zero = NULL;

    if (!tied)
        return outputs;
    for (int i = 0; i < variables.count; i++) {
        HuskTensor *term = zero_from(variables.items[i]);

        zero = zero ? husk_add(zero, term) : term;
    }
    for (int i = 0; i < outputs.count; i++) {
        tied[i] = outputs.items[i];
        if (husk_is_float(tied[i]->dtype))
            tied[i] = husk_sub(tied[i], husk_to(zero, tied[i]->dtype));
    }
    return (HuskTensors){tied, outputs.count};
}

/* ---- Capturing ---- */

/* The axis of input @i that a body does not see, or a negative number. */
static int64_t mapped_dim(const HuskControl *control, int i)
{
    if (control->modes)
        return control->op == &husk_control_vmap ? control->modes[i] : -1;
    return i >= control->n_leading && i < control->n_leading + control->n_mapped ? 0 : -1;
}

/* The layout of @tensor, less its axis @hidden. */
static HuskTensor *layout_without(const HuskTensor *tensor, int64_t hidden)
{
    HuskTensor *whole = husk_layout_of(tensor);
    HuskSizes sizes = {.count = 0}, strides = {.count = 0};

    for (int dim = 0; whole && dim < whole->ndim; dim++) {
        if (dim != hidden) {
            husk_sizes_push(&sizes, whole->sizes[dim]);
            husk_sizes_push(&strides, husk_strides(whole)[dim]);
        }
    }
    return whole ? husk_tensor_view(whole, husk_ints(&sizes), strides.items, 0) : NULL;
}

/* What the bodies of @control are given, without data. A transform's gets only the primals. */
static HuskTensors examples_for(const HuskControl *control)
{
    int first = control->op == &husk_control_cond;
    int end = control->modes ? control->n_leading : control->inputs.count;
    HuskTensor **examples = HUSK_SCRATCH(HuskTensor *, end - first);

    for (int i = first; examples && i < end; i++)
        examples[i - first] = layout_without(control->inputs.items[i], mapped_dim(control, i));
    return (HuskTensors){examples, end - first};
}

static HuskTensors layouts_of_outputs(const HuskGraph *graph)
{
    HuskTensor **layouts = HUSK_SCRATCH(HuskTensor *, graph->outputs.count);

    for (int i = 0; layouts && i < graph->outputs.count; i++)
        layouts[i] = husk_graph_node(&graph->outputs, i)->layout;
    return (HuskTensors){layouts, graph->outputs.count};
}

static HuskGraph *capture_body(const HuskControl *control, int which, HuskTensors examples,
                               HuskTensors closed_over)
{
    const HuskBody *body = &control->bodies[which];
    const char *role = control->op->roles[which];
    HuskCaptureTask task = {.kind = body->derived ? body->derived : HUSK_GRAPH_FORWARD,
                            .name = role,
                            .shapes_only = true,
                            .role = role,
                            .owner = control->op->name,
                            .closed_over = closed_over};
    HuskFunction checked = {call_body, &(Callee){control, which}, body->function.name,
                            body->function.origin};

    return husk_capture_as(&task, &checked, examples);
}

/* Both bodies of an op take all that either closes over. */
bool husk_capture_bodies(HuskControl *control)
{
    HuskTensors examples = examples_for(control);
    HuskTensors closed_over = {0};
    HuskTensors results[2] = {0};
    int n_of_first = 0;

    for (int i = 0; i < control->op->n_bodies && !husk_thread.failed; i++) {
        HuskGraph *graph = capture_body(control, i, examples, closed_over);

        control->bodies[i].graph = graph;
        if (graph) {
            closed_over = husk_graph_take_constants(graph);
            n_of_first = i == 0 ? closed_over.count : n_of_first;
            results[i] = layouts_of_outputs(graph);
        }
    }
    if (husk_thread.failed || (control->op->check && !control->op->check(control, results)))
        return false;
    for (int i = n_of_first; i < closed_over.count; i++)
        husk_graph_add_input(control->bodies[0].graph, NULL, closed_over.items[i]);
    control->inputs = husk_tensors_join(control->inputs, closed_over);
    return !husk_thread.failed;
}
