/*
 * The derivative of a score program. Its steps are run as ops under a vjp, and that is captured and
 * compiled, so the ops' own rules serve. A load counts as an input, which leaves the sum over the
 * cells that read one element to the evaluator.
 */
#include <string.h>

#include "engine/attention/compile.h"
#include "engine/core/scope.h"
#include "engine/higher_order/custom.h"
#include "engine/kernels/pointwise.h"
#include "engine/ops/table.h"
#include "engine/transforms/capture.h"

typedef struct {
    const HuskProgram *program;
    bool varies[HUSK_MAX_STEPS]; /* with what is differentiated */

    /* The steps that the graph takes: the variables, then constants, then the seed. */
    int inputs[HUSK_MAX_STEPS + 1];
    int n_variables;
    int n_inputs;

    HuskTensor **values; /* by step */
} Derivation;

static bool is_variable(const HuskProgramStep *step, uint64_t wanted)
{
    return step->deed == HUSK_DO_LOAD
               ? husk_has_dim(wanted, step->which)
               : step->deed == HUSK_DO_ARGUMENT && husk_is_float(step->dtype);
}

static void find_inputs(Derivation *derivation, uint64_t wanted)
{
    const HuskProgram *program = derivation->program;
    bool is_read[HUSK_MAX_STEPS] = {0};

    for (int i = 0; i < program->n_steps; i++) {
        const HuskProgramStep *step = &program->steps[i];
        bool passes_on = husk_is_float(step->dtype) && step->deed != HUSK_DO_DETACH;

        for (int j = 0; passes_on && j < step->n_operands; j++)
            derivation->varies[i] |= derivation->varies[step->operands[j]];
        for (int j = 0; derivation->varies[i] && j < step->n_operands; j++)
            is_read[step->operands[j]] = true;
        if (is_variable(step, wanted)) {
            derivation->varies[i] = true;
            derivation->inputs[derivation->n_inputs++] = i;
        }
    }
    derivation->n_variables = derivation->n_inputs;
    is_read[program->result] = true;
    for (int i = 0; i < program->n_steps; i++) {
        if (is_read[i] && !derivation->varies[i] && program->steps[i].deed != HUSK_DO_NUMBER)
            derivation->inputs[derivation->n_inputs++] = i;
    }
}

static HuskTensor *run_step(const Derivation *derivation, const HuskProgramStep *step)
{
    HuskTensor *in[HUSK_MAX_OPERANDS] = {0};

    for (int i = 0; i < step->n_operands; i++) {
        const HuskProgramStep *source = &derivation->program->steps[step->operands[i]];

        in[i] = source->deed == HUSK_DO_NUMBER ? husk_number(source->real)
                                               : derivation->values[step->operands[i]];
    }
    if (step->deed == HUSK_DO_CAST)
        return husk_to(in[0], step->dtype);
    return husk_call(step->op, (HuskTensors){in, step->n_operands}, NULL);
}

static bool run_steps(HuskTensors variables, HuskReturn *result, void *context)
{
    Derivation *derivation = context;
    const HuskProgram *program = derivation->program;

    husk_builtin_rule();
    for (int i = 0; i < variables.count; i++)
        derivation->values[derivation->inputs[i]] = variables.items[i];
    for (int i = 0; i < program->n_steps; i++) {
        if (derivation->varies[i] && !derivation->values[i])
            derivation->values[i] = run_step(derivation, &program->steps[i]);
    }
    result->outputs = (HuskTensors){&derivation->values[program->result], 1};
    return !husk_thread.failed;
}

static bool run_joint(HuskTensors inputs, HuskReturn *result, void *context)
{
    Derivation *derivation = context;
    HuskFunction steps = {run_steps, derivation, "score_mod", NULL};
    HuskTensors variables = {inputs.items, derivation->n_variables};
    HuskTensors seed = {inputs.items + inputs.count - 1, 1};
    HuskResult forward;

    husk_builtin_rule();
    for (int i = variables.count; i < inputs.count - 1; i++)
        derivation->values[derivation->inputs[i]] = inputs.items[i];

    HuskPullback *pullback = husk_vjp_with(&steps, variables, NULL, &forward);
    bool pulled = pullback && husk_pullback_apply(pullback, seed, &result->outputs);
    husk_pullback_free(pullback);
    return pulled;
}

static HuskGraph *capture_joint(Derivation *derivation, const HuskProgram *joint)
{
    HuskCaptureTask task = {HUSK_GRAPH_JOINT, "score_mod", .shapes_only = true,
                            .is_per_cell = true};
    HuskTensor **examples = HUSK_SCRATCH(HuskTensor *, derivation->n_inputs);
    const char *name = derivation->program->graph->name;

    derivation->values = HUSK_SCRATCH(HuskTensor *, joint->n_steps);
    if (!examples || !derivation->values)
        return NULL;
    memset(derivation->values, 0, (size_t)joint->n_steps * sizeof *derivation->values);
    for (int i = 0; i < derivation->n_inputs; i++)
        examples[i] =
            husk_tensor_without_data(joint->steps[derivation->inputs[i]].dtype, HUSK_NO_INTS);
    return husk_thread.failed
               ? NULL
               : husk_capture_as(&task, &(HuskFunction){run_joint, derivation, name, NULL},
                                 (HuskTensors){examples, derivation->n_inputs});
}

HuskProgram *husk_derive_joint(const HuskProgram *score_mod, uint64_t wanted,
                               HuskObstacle *obstacle)
{
    HUSK_SCOPE(scope);
    HuskProgramStep seed = {HUSK_DO_ARGUMENT, score_mod->steps->dtype, .which = HUSK_ARGUMENT_SEED};
    HuskProgram *joint = husk_program_copy(score_mod);
    Derivation derivation = {.program = score_mod};
    int gradients[HUSK_MAX_STEPS];

    if (joint && husk_program_append(joint, &seed) < 0) {
        *obstacle = (HuskObstacle){"the function has too many ops"};
    } else if (joint) {
        find_inputs(&derivation, wanted);
        derivation.inputs[derivation.n_inputs++] = score_mod->n_steps;
        joint->graph = capture_joint(&derivation, joint);
    }
    if (!joint || !joint->graph ||
        !husk_compile_onto(joint, joint->graph, derivation.inputs, gradients, obstacle)) {
        husk_program_unref(joint);
        return NULL;
    }
    for (int i = 0; i < derivation.n_variables; i++)
        joint->steps[derivation.inputs[i]].gradient = gradients[i];
    return joint;
}
