/* The rows of `attention`, `program` and `program_step`. */
#include "recorder/write/internal.h"
#include "recorder/write/json.h"

static HuskCell number_of(const HuskStoredStep *step)
{
    if (step->kind == HUSK_STORED_NUMBER && step->type->category == HUSK_ELEMENT_FLOAT)
        return husk_cell_real(step->real);
    if (step->kind == HUSK_STORED_NUMBER || step->kind == HUSK_STORED_LOAD)
        return husk_cell_integer(step->integer);
    return HUSK_NULL_CELL;
}

static void key_step(HuskInterner *interner, const HuskStoredStep *step)
{
    /* The integer of a real cell is its bits. */
    HUSK_KEY_INTEGERS(interner, step->kind, number_of(step).integer, step->frame, step->n_operands);
    husk_key_integers(interner, step->operands, step->n_operands);
    husk_key_text(interner, step->op);
    husk_key_text(interner, step->type->name);
}

static void add_step(HuskBatch *batch, HuskId program, int position, const HuskStoredStep *step)
{
    const char *name =
        position < HUSK_TRACE_PROGRAM_ARGUMENTS ? husk_stored_argument_name(position) : step->op;

    HUSK_BATCH_ADD(batch, HUSK_TABLE_PROGRAM_STEP, husk_cell_integer(program),
                   husk_cell_integer(position),
                   husk_batch_text(batch, husk_stored_kind_name(step->kind)),
                   husk_batch_text(batch, name), husk_batch_text(batch, step->type->name),
                   husk_json_integers(batch, step->operands, step->n_operands), number_of(step),
                   husk_cell_nonzero(step->frame));
}

HuskId husk_writer_program(HuskWriter *writer, const HuskStoredProgram *program)
{
    HuskBatch *batch = husk_queue_enter(&writer->queue);
    HuskId id;

    if (!batch)
        return 0;
    HUSK_KEY_INTEGERS(&writer->programs, program->n_tables, program->result);
    for (int i = 0; i < program->n_steps; i++)
        key_step(&writer->programs, &program->steps[i]);
    if (husk_intern(&writer->programs, batch, &id)) {
        HUSK_BATCH_ADD(batch, HUSK_TABLE_PROGRAM, husk_cell_integer(id),
                       husk_cell_integer(program->n_tables), husk_cell_integer(program->result));
        for (int i = 0; i < program->n_steps; i++)
            add_step(batch, id, i, &program->steps[i]);
    }
    return husk_queue_leave(&writer->queue, id);
}

void husk_writer_attention(HuskWriter *writer, HuskId kernel, const HuskWriteAttention *attention)
{
    HuskBatch *batch = husk_queue_enter(&writer->queue);

    if (!batch)
        return;
    HUSK_BATCH_ADD(batch, HUSK_TABLE_ATTENTION, husk_cell_integer(kernel),
                   husk_cell_real(attention->scale), husk_cell_integer(attention->query_block),
                   husk_cell_integer(attention->key_block),
                   husk_cell_integer(attention->n_lane_axes),
                   husk_cell_nonzero(attention->score_mod), husk_cell_nonzero(attention->mask_mod));
    husk_queue_leave(&writer->queue, 0);
}
