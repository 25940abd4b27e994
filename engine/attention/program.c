#include "engine/attention/program.h"

#include <string.h>

#include "engine/core/memory.h"
#include "engine/graph/graph.h"
#include "engine/kernels/pointwise.h"
#include "engine/ops/table.h"

enum {
    FIRST_CAPACITY = 16
};

static size_t steps_bytes(int count)
{
    return (size_t)count * sizeof(HuskProgramStep);
}

static bool reserve(HuskProgram *program, int capacity)
{
    HuskProgramStep *steps = husk_alloc(steps_bytes(capacity));

    if (!steps)
        return false;
    for (int i = 0; i < program->n_steps; i++)
        steps[i] = program->steps[i];
    husk_free(program->steps, steps_bytes(program->capacity));
    program->steps = steps;
    program->capacity = capacity;
    return true;
}

HuskProgram *husk_program_new(HuskDType dtype, int n_tables)
{
    HuskProgram *program = husk_alloc(sizeof *program);

    if (!program)
        return NULL;
    *program = (HuskProgram){.refs = 1, .n_tables = n_tables};
    if (!reserve(program, FIRST_CAPACITY)) {
        husk_program_unref(program);
        return NULL;
    }
    for (int argument = HUSK_ARGUMENT_SCORE; argument <= HUSK_ARGUMENT_KEY; argument++) {
        program->steps[program->n_steps++] = (HuskProgramStep){
            HUSK_DO_ARGUMENT, argument == HUSK_ARGUMENT_SCORE ? dtype : HUSK_INT64,
            .which = argument};
    }
    return program;
}

HuskProgram *husk_program_copy(const HuskProgram *program)
{
    HuskProgram *copy = husk_program_new(program->steps->dtype, program->n_tables);

    if (!copy || !reserve(copy, program->capacity)) {
        husk_program_unref(copy);
        return NULL;
    }
    memcpy(copy->steps, program->steps, steps_bytes(program->n_steps));
    copy->n_steps = program->n_steps;
    copy->result = program->result;
    return copy;
}

HuskProgram *husk_program_ref(HuskProgram *program)
{
    if (program)
        husk_refs_add(&program->refs);
    return program;
}

void husk_program_unref(HuskProgram *program)
{
    if (!program || !husk_refs_drop(&program->refs))
        return;
    husk_graph_free(program->graph);
    husk_notes_free(program->notes);
    husk_free(program->steps, steps_bytes(program->capacity));
    husk_free(program, sizeof *program);
}

int husk_program_append(HuskProgram *program, const HuskProgramStep *step)
{
    if (program->n_steps == HUSK_MAX_STEPS ||
        (program->n_steps == program->capacity && !reserve(program, 2 * program->capacity)))
        return -1;
    program->steps[program->n_steps] = *step;
    return program->n_steps++;
}

const HuskOp *husk_program_op(const char *name)
{
    const HuskEntry *entries;
    int count = husk_op_table(&entries);

    for (int i = 0; i < count; i++) {
        if (entries[i].op->kernel == husk_kernel_pointwise && !strcmp(entries[i].op->name, name))
            return entries[i].op;
    }
    return NULL;
}

/* ---- Checking ---- */

static HuskDType operand_dtype(const HuskProgram *program, const HuskProgramStep *step, int i)
{
    return program->steps[step->operands[i]].dtype;
}

static bool load_fits(const HuskProgram *program, const HuskProgramStep *step,
                      const HuskTable *tables)
{
    bool fits = step->which >= 0 && step->which < program->n_tables &&
                tables[step->which].dtype == step->dtype &&
                tables[step->which].ndim == step->n_operands;

    for (int i = 0; i < step->n_operands; i++)
        fits &= operand_dtype(program, step, i) == HUSK_INT64;
    return fits;
}

static bool op_fits(const HuskProgram *program, const HuskProgramStep *step)
{
    if (!step->op || step->op->kernel != husk_kernel_pointwise ||
        step->n_operands != husk_entry_of(step->op)->signature.count)
        return false;

    const HuskLoops *loops = step->op->loops;
    HuskDType dtype = operand_dtype(program, step, step->n_operands - 1);
    bool fits =
        loops->of[dtype] && step->dtype == (loops->gives == HUSK_GIVES_BOOL ? HUSK_BOOL : dtype);

    for (int i = 0; i < step->n_operands; i++)
        fits &= operand_dtype(program, step, i) == (i < loops->n_conditions ? HUSK_BOOL : dtype);
    return fits;
}

static bool step_fits(const HuskProgram *program, int number, const HuskTable *tables)
{
    const HuskProgramStep *step = &program->steps[number];

    if ((unsigned)step->dtype >= HUSK_N_DTYPES ||
        (unsigned)step->n_operands > HUSK_MAX_TABLE_DIMS || step->gradient != 0 ||
        (number <= HUSK_ARGUMENT_KEY) != (step->deed == HUSK_DO_ARGUMENT))
        return false;
    for (int i = 0; i < step->n_operands; i++) {
        if (step->operands[i] < 0 || step->operands[i] >= number)
            return false;
    }
    switch (step->deed) {
    case HUSK_DO_ARGUMENT:
        return step->which == number && step->n_operands == 0 &&
               (number == HUSK_ARGUMENT_SCORE ? husk_is_float(step->dtype)
                                              : step->dtype == HUSK_INT64);
    case HUSK_DO_NUMBER:
        return step->n_operands == 0;
    case HUSK_DO_LOAD:
        return load_fits(program, step, tables);
    case HUSK_DO_CAST:
    case HUSK_DO_DETACH:
        return step->n_operands == 1;
    case HUSK_DO_APPLY:
        return op_fits(program, step);
    }
    return false;
}

bool husk_program_check(const HuskProgram *program, const HuskTable *tables)
{
    for (int i = 0; i < program->n_steps; i++) {
        if (!step_fits(program, i, tables))
            return husk_fail(HUSK_ERROR_VALUE, NULL, "step %d of the program is malformed", i);
    }
    return (program->result >= 0 && program->result < program->n_steps &&
            (program->steps[program->result].dtype == HUSK_BOOL ||
             program->steps[program->result].dtype == program->steps->dtype)) ||
           husk_fail(HUSK_ERROR_VALUE, NULL, "the program's result is neither a score nor a bool");
}
