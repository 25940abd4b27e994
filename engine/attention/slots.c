/* Makes an evaluator: decides the stage and the loop of each step, and lays out their values. */
#include "engine/attention/slots.h"

#include <string.h>

#include "engine/attention/tiles.h"
#include "engine/core/memory.h"
#include "engine/ops/table.h"

/* ---- Stages ---- */

static HuskStage joined(HuskStage a, HuskStage b)
{
    if (a == b || a == HUSK_FOR_HEAD || b == HUSK_FOR_HEAD)
        return a > b ? a : b;
    return a == HUSK_FOR_GRADIENT || b == HUSK_FOR_GRADIENT ? HUSK_FOR_GRADIENT : HUSK_FOR_CELL;
}

static bool depends_only_on_difference(const HuskOp *op)
{
    return op == &husk_op_sub || op == &husk_op_eq || op == &husk_op_ne || op == &husk_op_lt ||
           op == &husk_op_le || op == &husk_op_gt || op == &husk_op_ge;
}

static HuskValueSlot place_step(const HuskProgramStep *step, const HuskValueSlot *slots,
                                bool are_consecutive)
{
    static const HuskStage of_argument[] = {HUSK_FOR_CELL,  HUSK_FOR_HEAD, HUSK_FOR_HEAD,
                                            HUSK_FOR_QUERY, HUSK_FOR_KEY,  HUSK_FOR_GRADIENT};
    HuskValueSlot slot = {.stage = HUSK_FOR_HEAD};

    if (step->deed == HUSK_DO_ARGUMENT) {
        slot.stage = of_argument[step->which];
        slot.is_inexact = husk_is_float(step->dtype);
        slot.is_position =
            are_consecutive && (slot.stage == HUSK_FOR_QUERY || slot.stage == HUSK_FOR_KEY);
    }
    for (int i = 0; i < step->n_operands; i++)
        slot.stage = joined(slot.stage, slots[step->operands[i]].stage);
    if (step->op == &husk_op_add || step->op == &husk_op_mul || step->op == &husk_op_div)
        slot.is_inexact = slots[step->operands[0]].is_inexact;
    if (step->deed != HUSK_DO_APPLY || step->n_operands != 2)
        return slot;

    const HuskValueSlot *a = &slots[step->operands[0]], *b = &slots[step->operands[1]];
    if (a->is_position && b->stage == HUSK_FOR_HEAD)
        slot.is_position = step->op == &husk_op_add || step->op == &husk_op_sub;
    if (b->is_position && a->stage == HUSK_FOR_HEAD)
        slot.is_position = step->op == &husk_op_add;
    if (a->is_position && b->is_position && a->stage != b->stage &&
        depends_only_on_difference(step->op))
        slot.stage = HUSK_FOR_DIAGONAL;
    return slot;
}

/* Whether @step, of @stage, takes @operand with an element for each cell. */
static bool reads_spread(const HuskProgramStep *step, HuskStage stage, const HuskValueSlot *operand)
{
    if (step->deed == HUSK_DO_LOAD)
        return operand->stage == HUSK_FOR_DIAGONAL && (stage >= HUSK_FOR_CELL || step->gradient);
    return operand->stage != stage && !(stage == HUSK_FOR_DIAGONAL && operand->is_position);
}

/* ---- Loops ---- */

static HuskLoop loop_of(const HuskProgram *program, const HuskProgramStep *step,
                        const HuskValueSlot *slots)
{
    HuskDType dtype = program->steps[step->operands[step->n_operands - 1]].dtype;
    const HuskTiles *tiles = husk_is_float(step->dtype) ? husk_tiles_for(step->dtype) : NULL;

    if (step->deed != HUSK_DO_APPLY)
        return tiles && dtype == HUSK_INT64 ? tiles->from_integers : NULL;
    if (tiles && step->op == &husk_op_div && slots[step->operands[0]].is_inexact &&
        slots[step->operands[1]].stage == HUSK_FOR_HEAD)
        return tiles->divide_by_first;
    if (tiles && tiles->tanh && step->op == &husk_op_tanh)
        return tiles->tanh;
    return ((const HuskLoops *)step->op->loops)->of[dtype];
}

static void plan(const HuskProgram *program, HuskValueSlot *slots, bool are_consecutive)
{
    for (int i = 0; i < program->n_steps; i++) {
        const HuskProgramStep *step = &program->steps[i];

        slots[i] = place_step(step, slots, are_consecutive);
        if (step->deed > HUSK_DO_LOAD)
            slots[i].loop = loop_of(program, step, slots);
        for (int j = 0; j < step->n_operands; j++) {
            HuskValueSlot *operand = &slots[step->operands[j]];

            operand->is_spread |= reads_spread(step, slots[i].stage, operand);
        }
    }
    slots[program->result].is_spread = true;
    for (int i = 0; i < program->n_steps; i++)
        slots[program->steps[i].gradient].is_spread = true;
}

/* ---- Memory ---- */

static size_t own_bytes(const HuskProgramStep *step, const HuskValueSlot *slot)
{
    return husk_in_lines((size_t)husk_count_for(slot->stage, HUSK_STRIP_KEYS) *
                         husk_dtype_size(step->dtype));
}

static size_t spread_bytes(const HuskProgramStep *step, const HuskValueSlot *slot)
{
    return slot->is_spread && slot->stage < HUSK_FOR_CELL
               ? HUSK_STRIP_CELLS * husk_dtype_size(step->dtype)
               : 0;
}

static void link_stages(HuskEvaluator *evaluator)
{
    for (int stage = 0; stage < HUSK_N_STAGES; stage++)
        evaluator->first[stage] = -1;
    for (int i = evaluator->program->n_steps - 1; i >= 0; i--) {
        HuskValueSlot *slot = &evaluator->slots[i];

        slot->next = evaluator->first[slot->stage];
        evaluator->first[slot->stage] = i;
    }
}

static HuskEvaluator *new_evaluator(const HuskProgram *program, bool are_consecutive)
{
    HuskValueSlot slots[HUSK_MAX_STEPS];
    size_t bytes = sizeof(HuskEvaluator) + (size_t)program->n_steps * sizeof *slots + HUSK_LINE;

    plan(program, slots, are_consecutive);
    for (int i = 0; i < program->n_steps; i++)
        bytes +=
            own_bytes(&program->steps[i], &slots[i]) + spread_bytes(&program->steps[i], &slots[i]);

    HuskEvaluator *evaluator = husk_alloc(bytes);
    if (!evaluator)
        return NULL;
    *evaluator = (HuskEvaluator){.program = program, .bytes = bytes};

    char *next = husk_line_after(&evaluator->slots[program->n_steps]);
    for (int i = 0; i < program->n_steps; i++) {
        const HuskProgramStep *step = &program->steps[i];
        HuskValueSlot *slot = memcpy(&evaluator->slots[i], &slots[i], sizeof *slot);

        slot->own = next;
        next += own_bytes(step, slot);
        slot->wide = slot->stage >= HUSK_FOR_CELL ? slot->own : next;
        next += spread_bytes(step, slot);
        if (step->deed == HUSK_DO_ARGUMENT && step->which == HUSK_ARGUMENT_SEED)
            evaluator->seed = i;
        if (i == HUSK_ARGUMENT_SCORE)
            memset(slot->own, 0, own_bytes(step, slot));
    }
    link_stages(evaluator);
    return evaluator;
}

HuskEvaluator *husk_evaluator_new(const HuskProgram *program)
{
    return new_evaluator(program, false);
}

HuskEvaluator *husk_evaluator_new_for_runs(const HuskProgram *program)
{
    return new_evaluator(program, true);
}

void husk_evaluator_free(HuskEvaluator *evaluator)
{
    if (evaluator)
        husk_free(evaluator, evaluator->bytes);
}
