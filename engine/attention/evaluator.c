#include "engine/attention/evaluator.h"

#include <inttypes.h>
#include <string.h>

#include "engine/attention/tiles.h"
#include "engine/core/memory.h"
#include "engine/kernels/walk.h"
#include "engine/ops/table.h"

/* When a step is computed. Each is the bits of what it depends on. */
typedef enum {
    FOR_HEAD = 0,
    FOR_QUERY = 1,
    FOR_KEY = 2,
    FOR_CELL = 3,
    FOR_GRADIENT = 7,
} Stage;

typedef struct {
    Stage stage;
    bool is_spread; /* a step of another stage reads it */
    HuskLoop loop;
    char *own;  /* as many elements as its stage has */
    char *wide; /* an element for each cell */
} Slot;

struct HuskEvaluator {
    const HuskProgram *program;
    const HuskTable *tables;
    size_t bytes;
    int n_keys;
    int seed; /* its step, or 0 */
    Slot slots[];
};

/* ---- Laying out the slots ---- */

static bool is_wide(Stage stage)
{
    return stage >= FOR_CELL;
}

static int count_for(Stage stage, int n_keys)
{
    return (stage & FOR_QUERY ? HUSK_STRIP_QUERIES : 1) * (stage & FOR_KEY ? n_keys : 1);
}

static Stage stage_of(const HuskProgramStep *step, const Slot *slots)
{
    static const Stage of_argument[] = {FOR_CELL,  FOR_HEAD, FOR_HEAD,
                                        FOR_QUERY, FOR_KEY,  FOR_GRADIENT};
    Stage stage = step->deed == HUSK_DO_ARGUMENT ? of_argument[step->which] : FOR_HEAD;

    for (int i = 0; i < step->n_operands; i++)
        stage |= slots[step->operands[i]].stage;
    return stage;
}

static HuskLoop loop_of(const HuskProgram *program, const HuskProgramStep *step)
{
    HuskDType dtype = program->steps[step->operands[step->n_operands - 1]].dtype;

    return step->op == &husk_op_tanh ? husk_tiles_for(dtype)->tanh
                                     : ((const HuskLoops *)step->op->loops)->of[dtype];
}

static void plan(const HuskProgram *program, Slot *slots)
{
    for (int i = 0; i < program->n_steps; i++) {
        const HuskProgramStep *step = &program->steps[i];

        slots[i] = (Slot){.stage = stage_of(step, slots)};
        if (step->deed == HUSK_DO_APPLY)
            slots[i].loop = loop_of(program, step);
        for (int j = 0; step->deed != HUSK_DO_LOAD && j < step->n_operands; j++)
            slots[step->operands[j]].is_spread |= slots[step->operands[j]].stage != slots[i].stage;
    }
    slots[program->result].is_spread = true;
    for (int i = 0; i < program->n_steps; i++)
        slots[program->steps[i].gradient].is_spread = true;
}

static size_t own_bytes(const HuskProgramStep *step, const Slot *slot)
{
    return husk_in_lines((size_t)count_for(slot->stage, HUSK_STRIP_KEYS) *
                         husk_dtype_size(step->dtype));
}

static size_t spread_bytes(const HuskProgramStep *step, const Slot *slot)
{
    return slot->is_spread && !is_wide(slot->stage)
               ? HUSK_STRIP_CELLS * husk_dtype_size(step->dtype)
               : 0;
}

HuskEvaluator *husk_evaluator_new(const HuskProgram *program)
{
    Slot slots[HUSK_MAX_STEPS];
    size_t bytes = sizeof(HuskEvaluator) + (size_t)program->n_steps * sizeof(Slot) + HUSK_LINE;

    plan(program, slots);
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
        Slot *slot = memcpy(&evaluator->slots[i], &slots[i], sizeof *slot);

        slot->own = next;
        next += own_bytes(step, slot);
        slot->wide = is_wide(slot->stage) ? slot->own : next;
        next += spread_bytes(step, slot);
        if (step->deed == HUSK_DO_ARGUMENT && step->which == HUSK_ARGUMENT_SEED)
            evaluator->seed = i;
    }
    memset(evaluator->slots->own, 0, own_bytes(program->steps, slots));
    return evaluator;
}

void husk_evaluator_free(HuskEvaluator *evaluator)
{
    if (evaluator)
        husk_free(evaluator, evaluator->bytes);
}

/* ---- Moving elements, which are of one, four or eight bytes ---- */

#define BY_SIZE(dtype, LOOP)              \
    if (husk_dtype_size(dtype) == 1)      \
        LOOP(uint8_t)                     \
    else if (husk_dtype_size(dtype) == 4) \
        LOOP(float)                       \
    else                                  \
        LOOP(double)

HUSK_WIDE static void spread(const Slot *slot, HuskDType dtype, int n_keys)
{
#define SPREAD(Element)                                                           \
    for (int64_t key = 0; key < n_keys; key++) {                                  \
        const Element *restrict own = (const Element *)slot->own;                 \
        Element *restrict row = (Element *)slot->wide + key * HUSK_STRIP_QUERIES; \
        int64_t at = slot->stage == FOR_KEY ? key : 0;                            \
                                                                                  \
        for (int query = 0; query < HUSK_STRIP_QUERIES; query++)                  \
            row[query] = own[slot->stage == FOR_QUERY ? query : at];              \
    }
    BY_SIZE(dtype, SPREAD)
#undef SPREAD
}

/* ---- Tables ---- */

/* Adds the index in @slot, times @stride, to @offsets. Returns false if one is out of range. */
HUSK_WIDE static bool add_index(int64_t *restrict offsets, const Slot *slot, int n_keys,
                                int64_t size, int64_t stride)
{
    const int64_t *restrict indices = (const int64_t *)slot->own;
    int count = count_for(slot->stage, n_keys);
    int64_t n_outside = 0;

    for (int i = 0; i < count; i++) {
        int64_t index = indices[i] < 0 ? indices[i] + size : indices[i];

        n_outside += index < 0 || index >= size;
        offsets[i] += index * stride;
    }
    for (int i = 0; n_outside && i < count; i++) {
        if (indices[i] < -size || indices[i] >= size) {
            return husk_fail(HUSK_ERROR_INDEX, HUSK_BAD_INDEX,
                             "index %" PRId64 " is out of range for a dimension of size %" PRId64,
                             indices[i], size);
        }
    }
    return true;
}

/* Sets @offsets, one for each element of @stage, to where @load reads in a table with @strides. */
HUSK_WIDE static bool locate(const HuskEvaluator *evaluator, const HuskProgramStep *load,
                             Stage stage, const int64_t *strides, int64_t *offsets)
{
    const int64_t *sizes = evaluator->tables[load->which].sizes;
    int64_t by_head = 0, by_query[HUSK_STRIP_QUERIES] = {0}, by_key[HUSK_STRIP_KEYS] = {0};
    int64_t *parts[] = {&by_head, by_query, by_key, offsets};
    int n_queries = count_for(stage & FOR_QUERY, 1);
    int n_keys = count_for(stage & FOR_KEY, evaluator->n_keys);

    memset(offsets, 0, (size_t)n_queries * (size_t)n_keys * sizeof *offsets);
    for (int axis = 0; axis < load->n_operands; axis++) {
        const Slot *index = &evaluator->slots[load->operands[axis]];

        if (!add_index(parts[index->stage], index, n_keys, sizes[axis], strides[axis]))
            return false;
    }
    for (int key = 0; key < n_keys; key++) {
        for (int query = 0; query < n_queries; query++)
            offsets[key * n_queries + query] += by_head + by_key[key] + by_query[query];
    }
    return true;
}

static void load(const HuskEvaluator *evaluator, const HuskProgramStep *step, const Slot *slot,
                 int count)
{
    const HuskTable *table = &evaluator->tables[step->which];
    int64_t offsets[HUSK_STRIP_CELLS];

    if (!locate(evaluator, step, slot->stage, table->strides, offsets)) {
        memset(slot->own, 0, (size_t)count * husk_dtype_size(step->dtype));
        return;
    }
#define GATHER(Element)                                                  \
    {                                                                    \
        const Element *restrict elements = (const Element *)table->data; \
        Element *restrict own = (Element *)slot->own;                    \
                                                                         \
        for (int i = 0; i < count; i++)                                  \
            own[i] = elements[offsets[i]];                               \
    }
    BY_SIZE(step->dtype, GATHER)
#undef GATHER
}

static void scatter(const HuskEvaluator *evaluator, const HuskProgramStep *load,
                    const bool *visible, double *sums)
{
    const HuskTable *table = &evaluator->tables[load->which];
    int count = count_for(FOR_CELL, evaluator->n_keys);
    int64_t strides[HUSK_MAX_TABLE_DIMS], offsets[HUSK_STRIP_CELLS];
    double terms[HUSK_STRIP_CELLS];

    for (int64_t axis = table->ndim - 1, stride = 1; axis >= 0; stride *= table->sizes[axis--])
        strides[axis] = stride;
    if (!locate(evaluator, load, FOR_CELL, strides, offsets))
        return;
    husk_convert(terms, HUSK_FLOAT64, evaluator->slots[load->gradient].wide, load->dtype, count);
    for (int i = 0; i < count; i++) {
        if (!visible || visible[i])
            sums[offsets[i]] += terms[i];
    }
}

/* ---- Running ---- */

static void run_step(const HuskEvaluator *evaluator, const HuskProgramStep *step, const Slot *slot)
{
    int count = count_for(slot->stage, evaluator->n_keys);
    const void *in[HUSK_MAX_OPERANDS] = {0};

    if (step->deed == HUSK_DO_NUMBER && husk_is_float(step->dtype))
        husk_convert(slot->own, step->dtype, &step->real, HUSK_FLOAT64, 1);
    else if (step->deed == HUSK_DO_NUMBER)
        husk_convert(slot->own, step->dtype, &step->integer, HUSK_INT64, 1);
    else if (step->deed == HUSK_DO_LOAD)
        load(evaluator, step, slot, count);
    if (step->deed <= HUSK_DO_LOAD)
        return;

    /* The loops load all three operands, and ignore those that the op lacks. */
    for (int i = 0; i < HUSK_MAX_OPERANDS; i++) {
        const Slot *source =
            &evaluator->slots[step->operands[i < step->n_operands ? i : step->n_operands - 1]];

        in[i] = source->stage == slot->stage ? source->own : source->wide;
    }
    if (slot->loop)
        slot->loop(slot->own, in, count);
    else
        husk_convert(slot->own, step->dtype, in[0],
                     evaluator->program->steps[step->operands[0]].dtype, count);
}

static void run_stage(const HuskEvaluator *evaluator, Stage stage)
{
    const HuskProgram *program = evaluator->program;

    for (int i = 0; i < program->n_steps; i++) {
        const Slot *slot = &evaluator->slots[i];

        if (slot->stage != stage)
            continue;
        run_step(evaluator, &program->steps[i], slot);
        if (slot->is_spread && !is_wide(stage))
            spread(slot, program->steps[i].dtype,
                   stage == FOR_KEY ? evaluator->n_keys : HUSK_STRIP_KEYS);
    }
}

static void give_indices(HuskEvaluator *evaluator, HuskArgument argument, const int64_t *indices,
                         int count)
{
    memcpy(evaluator->slots[argument].own, indices, (size_t)count * sizeof *indices);
}

/* The cells are read where they lie. */
static void give_cells(Slot *slot, const void *cells)
{
    slot->own = slot->wide = (char *)cells;
}

void husk_evaluate_head(HuskEvaluator *evaluator, const HuskTable *tables, int64_t batch,
                        int64_t head)
{
    evaluator->tables = tables;
    give_indices(evaluator, HUSK_ARGUMENT_BATCH, &batch, 1);
    give_indices(evaluator, HUSK_ARGUMENT_HEAD, &head, 1);
    run_stage(evaluator, FOR_HEAD);
}

void husk_evaluate_queries(HuskEvaluator *evaluator, const int64_t queries[HUSK_STRIP_QUERIES])
{
    give_indices(evaluator, HUSK_ARGUMENT_QUERY, queries, HUSK_STRIP_QUERIES);
    run_stage(evaluator, FOR_QUERY);
}

const void *husk_evaluate_keys(HuskEvaluator *evaluator, const int64_t *keys, int n_keys,
                               const void *scores)
{
    evaluator->n_keys = n_keys;
    give_indices(evaluator, HUSK_ARGUMENT_KEY, keys, n_keys);
    if (scores)
        give_cells(&evaluator->slots[HUSK_ARGUMENT_SCORE], scores);
    run_stage(evaluator, FOR_KEY);
    run_stage(evaluator, FOR_CELL);
    return evaluator->slots[evaluator->program->result].wide;
}

const void *husk_evaluated(const HuskEvaluator *evaluator, int step, int key, int query)
{
    const Slot *slot = &evaluator->slots[step];
    int at = (slot->stage & FOR_KEY ? key * count_for(slot->stage, 1) : 0) +
             (slot->stage & FOR_QUERY ? query : 0);

    return slot->own + (size_t)at * husk_dtype_size(evaluator->program->steps[step].dtype);
}

const void *husk_evaluate_gradients(HuskEvaluator *evaluator, const void *seeds,
                                    const bool *visible, double *const *table_gradients)
{
    const HuskProgram *program = evaluator->program;

    give_cells(&evaluator->slots[evaluator->seed], seeds);
    run_stage(evaluator, FOR_GRADIENT);
    for (int i = 0; i < evaluator->seed; i++) {
        const HuskProgramStep *step = &program->steps[i];

        if (step->deed == HUSK_DO_LOAD && step->gradient && table_gradients[step->which])
            scatter(evaluator, step, visible, table_gradients[step->which]);
    }
    return evaluator->slots[program->steps[HUSK_ARGUMENT_SCORE].gradient].wide;
}
