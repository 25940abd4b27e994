#include "engine/attention/evaluator.h"

#include <inttypes.h>
#include <string.h>

#include "engine/attention/slots.h"
#include "engine/kernels/walk.h"

/* ---- Moving elements, which are of one, four or eight bytes ---- */

#define BY_SIZE(dtype, LOOP)              \
    if (husk_dtype_size(dtype) == 1)      \
        LOOP(uint8_t)                     \
    else if (husk_dtype_size(dtype) == 4) \
        LOOP(float)                       \
    else                                  \
        LOOP(double)

/* Where the first query's element for a key is among those of a stage. */
static int64_t row_start(HuskStage stage, int64_t key, int n_keys)
{
    if (stage == HUSK_FOR_DIAGONAL)
        return n_keys - 1 - key;
    if (stage >= HUSK_FOR_CELL)
        return key * HUSK_STRIP_QUERIES;
    return stage == HUSK_FOR_KEY ? key : 0;
}

static bool differs_by_query(HuskStage stage)
{
    return stage != HUSK_FOR_HEAD && stage != HUSK_FOR_KEY;
}

HUSK_WIDE static void spread(const HuskValueSlot *slot, HuskDType dtype, int64_t n_keys)
{
    int64_t first = row_start(slot->stage, 0, (int)n_keys);
    int64_t step = row_start(slot->stage, 1, (int)n_keys) - first;

#define SPREAD(Element, at)                                               \
    {                                                                     \
        const Element *restrict own = (const Element *)slot->own + first; \
        Element *restrict wide = (Element *)slot->wide;                   \
                                                                          \
        for (int64_t key = 0; key < n_keys; key++) {                      \
            for (int64_t query = 0; query < HUSK_STRIP_QUERIES; query++)  \
                wide[key * HUSK_STRIP_QUERIES + query] = own[at];         \
        }                                                                 \
    }
#define COPY_ROWS(Element) SPREAD(Element, key *step + query)
#define FILL_ROWS(Element) SPREAD(Element, key *step)
    if (differs_by_query(slot->stage)) {
        BY_SIZE(dtype, COPY_ROWS)
    } else {
        BY_SIZE(dtype, FILL_ROWS)
    }
}

/* The position in @slot at one cell of each diagonal: the one in the first row or column. */
HUSK_WIDE static const int64_t *along_border(const HuskValueSlot *slot, int64_t n_keys,
                                             int64_t *restrict border)
{
    const int64_t *restrict positions = (const int64_t *)slot->own;

    for (int64_t i = 0; i <= HUSK_STRIP_DIAGONALS; i++)
        border[i] = positions[0];
    for (int64_t key = 0; slot->stage == HUSK_FOR_KEY && key < n_keys; key++)
        border[key] += n_keys - 1 - key;
    for (int64_t query = 0; slot->stage == HUSK_FOR_QUERY && query < HUSK_STRIP_QUERIES; query++)
        border[n_keys - 1 + query] = positions[query];
    return border;
}

/* ---- Tables ---- */

/* Adds @indices, times @stride, to @offsets. Returns false if one is out of range. */
HUSK_WIDE static bool add_index(int64_t *restrict offsets, const int64_t *restrict indices,
                                int count, int64_t size, int64_t stride)
{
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
                             HuskStage stage, const int64_t *strides, int64_t *offsets)
{
    const int64_t *sizes = evaluator->tables[load->which].sizes;
    int64_t by_head = 0, by_query[HUSK_STRIP_QUERIES] = {0}, by_key[HUSK_STRIP_KEYS] = {0};
    int64_t *parts[] = {&by_head, by_query, by_key};
    int n_keys = evaluator->n_keys, count = husk_count_for(stage, n_keys);

    memset(offsets, 0, (size_t)count * sizeof *offsets);
    for (int axis = 0; axis < load->n_operands; axis++) {
        const HuskValueSlot *index = &evaluator->slots[load->operands[axis]];
        bool is_part = index->stage != stage && index->stage <= HUSK_FOR_KEY;
        const char *indices = is_part || index->stage == stage ? index->own : index->wide;

        if (!add_index(is_part ? parts[index->stage] : offsets, (const int64_t *)indices,
                       is_part ? husk_count_for(index->stage, n_keys) : count, sizes[axis],
                       strides[axis]))
            return false;
    }
    for (int64_t i = 0; stage != HUSK_FOR_CELL && i < count; i++)
        offsets[i] += by_head;
    for (int64_t key = 0; stage == HUSK_FOR_CELL && key < n_keys; key++) {
        for (int64_t query = 0; query < HUSK_STRIP_QUERIES; query++)
            offsets[key * HUSK_STRIP_QUERIES + query] += by_head + by_key[key] + by_query[query];
    }
    return true;
}

static void load(const HuskEvaluator *evaluator, const HuskProgramStep *step,
                 const HuskValueSlot *slot, int count)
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
    int count = husk_count_for(HUSK_FOR_CELL, evaluator->n_keys);
    int64_t strides[HUSK_MAX_TABLE_DIMS], offsets[HUSK_STRIP_CELLS];
    double terms[HUSK_STRIP_CELLS];

    for (int64_t axis = load->n_operands - 1, stride = 1; axis >= 0; stride *= table->sizes[axis--])
        strides[axis] = stride;
    if (!locate(evaluator, load, HUSK_FOR_CELL, strides, offsets))
        return;
    husk_convert(terms, HUSK_FLOAT64, evaluator->slots[load->gradient].wide, load->dtype, count);
    for (int i = 0; i < count; i++) {
        if (!visible || visible[i])
            sums[offsets[i]] += terms[i];
    }
}

/* ---- Running ---- */

static int operand_at(const HuskProgramStep *step, int i)
{
    return step->operands[i < step->n_operands ? i : step->n_operands - 1];
}

/* A loop takes a block at most. */
static void run_loop(const HuskProgram *program, const HuskProgramStep *step,
                     const HuskValueSlot *slot, const void **in, int count)
{
    char *out = slot->own;

    for (; count > HUSK_BLOCK; count -= HUSK_BLOCK) {
        slot->loop(out, in, HUSK_BLOCK);
        out += HUSK_BLOCK * husk_dtype_size(step->dtype);
        for (int i = 0; i < HUSK_MAX_OPERANDS; i++)
            in[i] = (const char *)in[i] +
                    HUSK_BLOCK * husk_dtype_size(program->steps[operand_at(step, i)].dtype);
    }
    slot->loop(out, in, count);
}

static void run_step(const HuskEvaluator *evaluator, const HuskProgramStep *step,
                     const HuskValueSlot *slot)
{
    int count = husk_count_for(slot->stage, evaluator->n_keys);
    const void *in[HUSK_MAX_OPERANDS] = {0};
    int64_t borders[2][HUSK_STRIP_DIAGONALS + 1];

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
        const HuskValueSlot *source = &evaluator->slots[operand_at(step, i)];

        if (slot->stage == HUSK_FOR_DIAGONAL && source->is_position)
            in[i] = i < 2 ? along_border(source, evaluator->n_keys, borders[i]) : in[1];
        else
            in[i] = source->stage == slot->stage ? source->own : source->wide;
    }
    if (slot->loop)
        run_loop(evaluator->program, step, slot, in, count);
    else
        husk_convert(slot->own, step->dtype, in[0],
                     evaluator->program->steps[step->operands[0]].dtype, count);
}

static void run_stage(const HuskEvaluator *evaluator, HuskStage stage)
{
    const HuskProgram *program = evaluator->program;

    for (int i = evaluator->first[stage]; i >= 0; i = evaluator->slots[i].next) {
        const HuskValueSlot *slot = &evaluator->slots[i];

        run_step(evaluator, &program->steps[i], slot);
        if (slot->is_spread && stage < HUSK_FOR_CELL)
            spread(slot, program->steps[i].dtype,
                   stage >= HUSK_FOR_KEY ? evaluator->n_keys : HUSK_STRIP_KEYS);
    }
}

static void give_indices(HuskEvaluator *evaluator, HuskArgument argument, const int64_t *indices,
                         int count)
{
    memcpy(evaluator->slots[argument].own, indices, (size_t)count * sizeof *indices);
}

/* The cells are read where they lie. */
static void give_cells(HuskValueSlot *slot, const void *cells)
{
    slot->own = slot->wide = (char *)cells;
}

void husk_evaluate_head(HuskEvaluator *evaluator, const HuskTable *tables, int64_t batch,
                        int64_t head)
{
    evaluator->tables = tables;
    give_indices(evaluator, HUSK_ARGUMENT_BATCH, &batch, 1);
    give_indices(evaluator, HUSK_ARGUMENT_HEAD, &head, 1);
    run_stage(evaluator, HUSK_FOR_HEAD);
}

void husk_evaluate_queries(HuskEvaluator *evaluator, const int64_t queries[HUSK_STRIP_QUERIES])
{
    give_indices(evaluator, HUSK_ARGUMENT_QUERY, queries, HUSK_STRIP_QUERIES);
    run_stage(evaluator, HUSK_FOR_QUERY);
}

const void *husk_evaluate_keys(HuskEvaluator *evaluator, const int64_t *keys, int n_keys,
                               const void *scores)
{
    evaluator->n_keys = n_keys;
    give_indices(evaluator, HUSK_ARGUMENT_KEY, keys, n_keys);
    if (scores)
        give_cells(&evaluator->slots[HUSK_ARGUMENT_SCORE], scores);
    for (HuskStage stage = HUSK_FOR_KEY; stage <= HUSK_FOR_CELL; stage++)
        run_stage(evaluator, stage);
    return evaluator->slots[evaluator->program->result].wide;
}

const void *husk_evaluated(const HuskEvaluator *evaluator, int step, int key, int query)
{
    const HuskValueSlot *slot = &evaluator->slots[step];
    int64_t at = row_start(slot->stage, key, evaluator->n_keys) +
                 (differs_by_query(slot->stage) ? query : 0);

    return slot->own + (size_t)at * husk_dtype_size(evaluator->program->steps[step].dtype);
}

const void *husk_evaluate_gradients(HuskEvaluator *evaluator, const void *seeds,
                                    const bool *visible, double *const *table_gradients)
{
    const HuskProgram *program = evaluator->program;

    give_cells(&evaluator->slots[evaluator->seed], seeds);
    run_stage(evaluator, HUSK_FOR_GRADIENT);
    for (int i = 0; i < evaluator->seed; i++) {
        const HuskProgramStep *step = &program->steps[i];

        if (step->deed == HUSK_DO_LOAD && step->gradient && table_gradients[step->which])
            scatter(evaluator, step, visible, table_gradients[step->which]);
    }
    return evaluator->slots[program->steps[HUSK_ARGUMENT_SCORE].gradient].wide;
}
