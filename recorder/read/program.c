#include "recorder/read/program.h"

#include "recorder/read/database.h"

enum {
    POSITION,
    KIND,
    NAME,
    DTYPE,
    OPERANDS,
    NUMBER,
    FRAME,
};

static bool read_operands(const HuskRows *row, int position, HuskStoredStep *step)
{
    int64_t operands[HUSK_TRACE_MAX_DIMS];

    step->n_operands = husk_rows_sizes(row, OPERANDS, operands);
    if (step->n_operands < 0 || step->n_operands > HUSK_TRACE_MAX_STEP_OPERANDS)
        return false;
    for (int i = 0; i < step->n_operands; i++) {
        if (operands[i] >= position)
            return false;
        step->operands[i] = operands[i];
    }
    return true;
}

/* Returns what is wrong with the step, or NULL. */
static const char *read_step(const HuskRows *row, int position, int n_tables, GStringChunk *names,
                             HuskStoredStep *step)
{
    const char *name = husk_rows_string(row, NAME);

    *step = (HuskStoredStep){
        .kind = husk_stored_kind_from_name(husk_rows_string(row, KIND)),
        .type = husk_stored_type_find(husk_rows_string(row, DTYPE)),
        .integer = husk_rows_integer(row, NUMBER),
        .real = husk_rows_real(row, NUMBER),
        .frame = husk_rows_integer(row, FRAME),
    };
    if (step->kind == HUSK_STORED_APPLY)
        step->op = g_string_chunk_insert_const(names, name);
    if (husk_rows_integer(row, POSITION) != position)
        return "is missing";
    if (step->kind == HUSK_STORED_OTHER)
        return "is of an unknown kind";
    if (!step->type)
        return "has an unknown dtype";
    if ((step->kind == HUSK_STORED_ARGUMENT) != (position < HUSK_TRACE_PROGRAM_ARGUMENTS))
        return "is out of place: the five arguments come first";
    if (step->kind == HUSK_STORED_LOAD && (step->integer < 0 || step->integer >= n_tables))
        return "reads a table that there is not";
    return read_operands(row, position, step) ? NULL : "has operands that are not earlier steps";
}

static bool refuse(HuskTrace *trace, HuskId id, const char *flaw, GError **error)
{
    if (husk_trace_check(trace, error))
        husk_database_damaged(trace, error, "program %" G_GINT64_FORMAT " %s", id, flaw);
    return false;
}

static bool read_steps(HuskTrace *trace, HuskId id, HuskStoredProgram *program, GStringChunk *names,
                       GError **error)
{
    g_auto(HuskRows) rows =
        husk_rows(trace,
                  "SELECT position, ifnull(kind, ''), ifnull(name, ''), ifnull(dtype, ''),"
                  " operands, number, frame FROM program_step WHERE program = ? ORDER BY position",
                  id);

    program->steps = g_new(HuskStoredStep, HUSK_TRACE_MAX_STEPS);
    for (; husk_rows_next(&rows); program->n_steps++) {
        int position = program->n_steps;

        if (position == HUSK_TRACE_MAX_STEPS)
            return refuse(trace, id, "has too many steps", error);

        const char *flaw =
            read_step(&rows, position, program->n_tables, names, &program->steps[position]);

        if (flaw) {
            husk_database_damaged(trace, error, "step %d of program %" G_GINT64_FORMAT " %s",
                                  position, id, flaw);
            return false;
        }
    }
    return true;
}

bool husk_stored_program_read(HuskTrace *trace, HuskId id, HuskStoredProgram *program,
                              GStringChunk *names, GError **error)
{
    g_auto(HuskRows) row = husk_rows(trace, "SELECT tables, result FROM program WHERE id = ?", id);

    *program = (HuskStoredProgram){0};
    if (!husk_rows_next(&row))
        return refuse(trace, id, "is missing", error);

    int64_t n_tables = husk_rows_integer(&row, 0);
    int64_t result = husk_rows_integer(&row, 1);

    if (n_tables < 0 || n_tables > HUSK_TRACE_MAX_TABLES)
        return refuse(trace, id, "has an impossible number of tables", error);
    program->n_tables = (int)n_tables;
    if (!read_steps(trace, id, program, names, error))
        return false;
    if (program->n_steps < HUSK_TRACE_PROGRAM_ARGUMENTS)
        return refuse(trace, id, "lacks its arguments", error);
    if (result < 0 || result >= program->n_steps)
        return refuse(trace, id, "has a result that is none of its steps", error);
    program->result = (int)result;
    return true;
}
