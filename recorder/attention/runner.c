#include "recorder/attention/runner.h"

#include "engine/attention/evaluator.h"
#include "engine/core/dtype.h"

_Static_assert(HUSK_RUNNER_QUERIES == HUSK_STRIP_QUERIES && HUSK_RUNNER_KEYS == HUSK_STRIP_KEYS,
               "a strip is the evaluator's");
_Static_assert(HUSK_TRACE_MAX_STEP_OPERANDS <= HUSK_MAX_TABLE_DIMS, "a step holds its operands");

struct HuskRunner {
    HuskProgram *program;
    HuskEvaluator *evaluator;
    const HuskElementType *result_type;
    HuskTable tables[HUSK_TRACE_MAX_TABLES];

    /* The evaluator reads these where they lie, also after a run. */
    union {
        float singles[HUSK_STRIP_KEYS][HUSK_STRIP_QUERIES];
        double doubles[HUSK_STRIP_KEYS][HUSK_STRIP_QUERIES];
    } scores;
};

static const HuskDeed deeds[] = {
    [HUSK_STORED_ARGUMENT] = HUSK_DO_ARGUMENT, [HUSK_STORED_NUMBER] = HUSK_DO_NUMBER,
    [HUSK_STORED_LOAD] = HUSK_DO_LOAD,         [HUSK_STORED_CAST] = HUSK_DO_CAST,
    [HUSK_STORED_DETACH] = HUSK_DO_DETACH,     [HUSK_STORED_APPLY] = HUSK_DO_APPLY,
};

static HuskDType dtype_of(const HuskElementType *type)
{
    if (type->category == HUSK_ELEMENT_BOOL)
        return HUSK_BOOL;
    if (type->category == HUSK_ELEMENT_INTEGER)
        return type->size == sizeof(int32_t) ? HUSK_INT32 : HUSK_INT64;
    return type->size == sizeof(float) ? HUSK_FLOAT32 : HUSK_FLOAT64;
}

static bool add_step(HuskProgram *program, int position, const HuskStoredStep *stored)
{
    bool is_number = stored->kind == HUSK_STORED_NUMBER;
    HuskProgramStep step = {
        .deed = deeds[stored->kind],
        .dtype = dtype_of(stored->type),
        .which = stored->kind == HUSK_STORED_LOAD ? (int)stored->integer : 0,
        .integer = is_number ? stored->integer : 0,
        .real = is_number ? stored->real : 0,
        .op = stored->op ? husk_program_op(stored->op) : NULL,
        .n_operands = stored->n_operands,
    };

    for (int i = 0; i < stored->n_operands; i++)
        step.operands[i] = (int)stored->operands[i];
    if (stored->op && !step.op)
        return husk_fail(HUSK_ERROR_VALUE, NULL, "step %d applies '%s', which is no pointwise op",
                         position, stored->op);
    if (stored->kind != HUSK_STORED_ARGUMENT)
        return husk_program_append(program, &step) >= 0;
    if (step.dtype != program->steps[position].dtype || step.n_operands > 0)
        return husk_fail(HUSK_ERROR_VALUE, NULL, "step %d is not the argument %s", position,
                         husk_stored_argument_name(position));
    return true;
}

static bool load(HuskRunner *runner, const HuskStoredProgram *stored)
{
    if (stored->steps[0].type->category != HUSK_ELEMENT_FLOAT)
        return husk_fail(HUSK_ERROR_VALUE, NULL, "its scores are not floats");
    runner->program = husk_program_new(dtype_of(stored->steps[0].type), stored->n_tables);
    if (!runner->program)
        return false;
    for (int i = 0; i < stored->n_steps; i++) {
        if (!add_step(runner->program, i, &stored->steps[i]))
            return false;
    }
    runner->program->result = stored->result;
    runner->result_type = stored->steps[stored->result].type;
    if (husk_program_check(runner->program, runner->tables))
        runner->evaluator = husk_evaluator_new(runner->program);
    return runner->evaluator != NULL;
}

HuskRunner *husk_runner_new(const HuskStoredProgram *program, const HuskRunnerTable *tables)
{
    g_autoptr(HuskRunner) runner = g_new0(HuskRunner, 1);

    for (int i = 0; i < program->n_tables; i++)
        runner->tables[i] = (HuskTable){tables[i].data, dtype_of(tables[i].type), tables[i].ndim,
                                        tables[i].sizes, tables[i].strides};
    if (load(runner, program))
        return g_steal_pointer(&runner);
    husk_error_take();
    return NULL;
}

void husk_runner_free(HuskRunner *runner)
{
    g_clear_pointer(&runner->evaluator, husk_evaluator_free);
    g_clear_pointer(&runner->program, husk_program_unref);
    g_free(runner);
}

bool husk_runner_run(HuskRunner *runner, const HuskStripPlace *place, HuskStripCells scores,
                     HuskStripCells results)
{
    bool is_single = runner->program->steps[HUSK_ARGUMENT_SCORE].dtype == HUSK_FLOAT32;

    for (int key = 0; key < place->n_keys; key++) {
        for (int query = 0; query < HUSK_STRIP_QUERIES; query++) {
            if (is_single)
                runner->scores.singles[key][query] = (float)scores[key][query];
            else
                runner->scores.doubles[key][query] = scores[key][query];
        }
    }
    husk_evaluate_head(runner->evaluator, runner->tables, place->batch, place->head);
    husk_evaluate_queries(runner->evaluator, place->queries);

    const void *strip =
        husk_evaluate_keys(runner->evaluator, place->keys, place->n_keys, &runner->scores);

    if (husk_error_take() != HUSK_OK)
        return false;
    for (int key = 0; key < place->n_keys; key++) {
        for (int query = 0; query < place->n_queries; query++)
            results[key][query] =
                runner->result_type->real(strip, key * HUSK_STRIP_QUERIES + query);
    }
    return true;
}

const void *husk_runner_element(const HuskRunner *runner, int step)
{
    return husk_evaluated(runner->evaluator, step, 0, 0);
}

const char *husk_runner_failure(void)
{
    return husk_error_message();
}
