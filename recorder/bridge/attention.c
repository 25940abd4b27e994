/* A fused attention's settings and programs, as the writer takes them. */
#include "engine/attention/attention.h"

#include "recorder/bridge/recording.h"

_Static_assert(HUSK_MAX_STEPS <= HUSK_TRACE_MAX_STEPS &&
                   HUSK_MAX_TABLE_DIMS <= HUSK_TRACE_MAX_STEP_OPERANDS &&
                   HUSK_MAX_TABLES <= HUSK_TRACE_MAX_TABLES,
               "a trace holds any program");

static const HuskStoredKind kinds[] = {
    [HUSK_DO_ARGUMENT] = HUSK_STORED_ARGUMENT, [HUSK_DO_NUMBER] = HUSK_STORED_NUMBER,
    [HUSK_DO_LOAD] = HUSK_STORED_LOAD,         [HUSK_DO_CAST] = HUSK_STORED_CAST,
    [HUSK_DO_DETACH] = HUSK_STORED_DETACH,     [HUSK_DO_APPLY] = HUSK_STORED_APPLY,
};

static HuskStoredStep stored_step(HuskRecording *recording, const HuskProgramStep *step)
{
    HuskStoredStep stored = {
        .kind = kinds[step->deed],
        .op = step->deed == HUSK_DO_APPLY ? step->op->name : NULL,
        .type = husk_element_type_find(husk_dtype_name(step->dtype)),
        .integer = step->deed == HUSK_DO_LOAD ? step->which : step->integer,
        .real = step->real,
        .n_operands = step->n_operands,
        .frame = husk_record_place(recording, step->place),
    };

    for (int i = 0; i < step->n_operands; i++)
        stored.operands[i] = step->operands[i];
    return stored;
}

static HuskId record_program(HuskRecording *recording, HuskProgram *program)
{
    HuskId id = program ? husk_record_recall(recording, &program->notes) : 0;

    if (!program || id)
        return id;

    HuskStoredProgram stored = {program->n_tables, program->result, program->n_steps,
                                calloc(program->n_steps, sizeof(HuskStoredStep))};

    recording->out_of_memory |= !stored.steps;
    if (!stored.steps)
        return 0;
    for (int i = 0; i < program->n_steps; i++)
        stored.steps[i] = stored_step(recording, &program->steps[i]);
    id = husk_writer_program(recording->writer, &stored);
    husk_record_remember(recording, &program->notes, id);
    free(stored.steps);
    return id;
}

void husk_record_attention(HuskRecording *recording, HuskId event, const HuskAttention *attention)
{
    HuskWriteAttention row = {.scale = attention->scale,
                              .query_block = attention->query_block,
                              .key_block = attention->key_block,
                              .n_lane_axes = attention->n_lane_axes};

    row.score_mod = record_program(recording, attention->score_mod);
    row.mask_mod = record_program(recording, attention->mask_mod);

    /* Without one of its programs, the row would describe another attention. */
    if (!row.score_mod == !attention->score_mod && !row.mask_mod == !attention->mask_mod)
        husk_writer_attention(recording->writer, event, &row);
}
