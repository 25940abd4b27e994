#include "tests/support/attention-sample.h"

#include <glib.h>
#include <math.h>

#include "recorder/write/writer.h"

#define SCALE 0.25

enum {
    KEY_HEADS = 2,
    WIDTH = 3,
    QUERY_BLOCKS = 5,
    KEY_BLOCKS = 6,
    N_INPUTS = 5,
    N_BACKWARD_INPUTS = 10,
};

static const char source_text[] =
    "def score_mod(score, b, h, q, k):\n"
    "    bias = slopes[h] * (k - q)\n"
    "    return (score + bias) * 0.5\n"
    "def mask_mod(b, h, q, k):\n"
    "    return k < q\n"
    "out = flex_attention(query, key, value, score_mod, block_mask, scale=0.25)\n";

static const float slopes[SAMPLE_LANES][SAMPLE_HEADS] = {{0.5F, 0.25F, 0.125F, 0}, {1, 2, -1, 3}};

static float query_at(SampleCell cell, int e)
{
    return sinf((float)(cell.lane * 7 + cell.batch * 5 + cell.head * 3 + cell.query * (e + 1)));
}

static float key_at(int batch, int key_head, int key, int e)
{
    return 4 * cosf((float)(batch * 11 + key_head * 2 + key * (e + 2)));
}

double sample_score(SampleCell cell)
{
    double sum = 0;

    for (int e = 0; e < WIDTH; e++)
        sum += (double)query_at(cell, e) * key_at(cell.batch, cell.head / 2, cell.key, e);
    return sum * SCALE;
}

double sample_modified(SampleCell cell)
{
    return (sample_score(cell) + (double)slopes[cell.lane][cell.head] * (cell.key - cell.query)) /
           2;
}

double sample_block(SampleCell cell)
{
    int row = cell.query / SAMPLE_BLOCK;
    int column = cell.key / SAMPLE_BLOCK;

    if ((row == 0 && column == 2) || (row == 3 && column == 1))
        return row == 0 ? 2 : 0;
    return column < row ? 2 : column == row;
}

double sample_visible(SampleCell cell)
{
    return sample_block(cell) == 2 || (sample_block(cell) == 1 && cell.key < cell.query);
}

static double sum_of_exponentials(SampleCell cell, double shift)
{
    double sum = 0;

    for (cell.key = 0; cell.key < SAMPLE_KEYS; cell.key++)
        sum += sample_visible(cell) != 0 ? exp(sample_modified(cell) - shift) : 0;
    return sum;
}

double sample_probability(SampleCell cell)
{
    return sample_visible(cell) != 0 ? 1 / sum_of_exponentials(cell, sample_modified(cell)) : 0;
}

static double peak_of(SampleCell cell)
{
    double peak = -INFINITY;

    for (cell.key = 0; cell.key < SAMPLE_KEYS; cell.key++)
        peak = sample_visible(cell) != 0 ? fmax(peak, sample_modified(cell)) : peak;
    return peak;
}

/* ---- Tensors ---- */

/* Its first axis is the lanes'. Unless @is_batched, they all share @bytes. */
static HuskId write_tensor(HuskWriter *writer, const char *dtype, const void *bytes,
                           bool is_batched, int ndim, const int64_t *shape)
{
    int64_t strides[HUSK_TRACE_MAX_DIMS];
    HuskStorageMemo memo = {0};
    HuskWriteMemory memory = {"cpu", strides, 0, 1, bytes, &memo};

    for (int axis = ndim - 1; axis >= 0; axis--) {
        strides[axis] = axis > 0 || is_batched ? memory.length : 0;
        memory.length *= strides[axis] ? shape[axis] : 1;
    }
    return husk_writer_plain(writer, &(HuskWriteTensor){dtype, ndim, shape, 0}, &memory);
}

#define SHAPE(...)                                                           \
    (int)G_N_ELEMENTS(((int64_t[]){SAMPLE_LANES, __VA_ARGS__})), (int64_t[]) \
    {                                                                        \
        SAMPLE_LANES, __VA_ARGS__                                            \
    }

typedef struct {
    HuskId query, key, blocks, slopes, peak, total;
} Tensors;

static void write_per_query(HuskWriter *writer, Tensors *tensors)
{
    enum {
        ROWS = SAMPLE_LANES * SAMPLE_BATCHES * SAMPLE_HEADS * SAMPLE_QUERIES
    };
    float query[ROWS][WIDTH], peak[ROWS], total[ROWS];

    for (int row = 0; row < ROWS; row++) {
        int head = row / SAMPLE_QUERIES;
        SampleCell cell = {head / SAMPLE_HEADS / SAMPLE_BATCHES,
                           head / SAMPLE_HEADS % SAMPLE_BATCHES, head % SAMPLE_HEADS,
                           row % SAMPLE_QUERIES, 0};

        for (int e = 0; e < WIDTH; e++)
            query[row][e] = query_at(cell, e);
        peak[row] = (float)peak_of(cell);
        total[row] = (float)sum_of_exponentials(cell, peak[row]);
    }
    tensors->query = write_tensor(writer, "float32", query, true,
                                  SHAPE(SAMPLE_BATCHES, SAMPLE_HEADS, SAMPLE_QUERIES, WIDTH));
    tensors->peak = write_tensor(writer, "float32", peak, true,
                                 SHAPE(SAMPLE_BATCHES, SAMPLE_HEADS, SAMPLE_QUERIES));
    tensors->total = write_tensor(writer, "float32", total, true,
                                  SHAPE(SAMPLE_BATCHES, SAMPLE_HEADS, SAMPLE_QUERIES));
}

static Tensors write_tensors(HuskWriter *writer)
{
    float key[SAMPLE_BATCHES * KEY_HEADS * SAMPLE_KEYS][WIDTH];
    int32_t blocks[QUERY_BLOCKS * KEY_BLOCKS];
    Tensors tensors;

    for (int row = 0; row < (int)G_N_ELEMENTS(key); row++) {
        for (int e = 0; e < WIDTH; e++)
            key[row][e] = key_at(row / SAMPLE_KEYS / KEY_HEADS, row / SAMPLE_KEYS % KEY_HEADS,
                                 row % SAMPLE_KEYS, e);
    }
    for (int i = 0; i < QUERY_BLOCKS * KEY_BLOCKS; i++)
        blocks[i] = (int32_t)sample_block((SampleCell){.query = i / KEY_BLOCKS * SAMPLE_BLOCK,
                                                       .key = i % KEY_BLOCKS * SAMPLE_BLOCK});
    write_per_query(writer, &tensors);
    tensors.key = write_tensor(writer, "float32", key, false,
                               SHAPE(SAMPLE_BATCHES, KEY_HEADS, SAMPLE_KEYS, WIDTH));
    tensors.blocks =
        write_tensor(writer, "int32", blocks, false, SHAPE(1, 1, QUERY_BLOCKS, KEY_BLOCKS));
    tensors.slopes = write_tensor(writer, "float32", slopes, true, SHAPE(SAMPLE_HEADS));
    return tensors;
}

/* ---- Programs and events ---- */

static HuskId line(HuskWriter *writer, int number)
{
    HuskId source = husk_writer_source(writer, "/home/ada/work/attend.py", source_text);

    return husk_writer_frame(
        writer, &(HuskWriteFrame){.source = source, .line = number, .function = "attend"});
}

static HuskId write_program(HuskWriter *writer, int n_tables, const HuskStoredStep *body, int count)
{
    HuskStoredStep steps[16] = {0};
    int n_steps = HUSK_TRACE_PROGRAM_ARGUMENTS + count;

    for (int i = 0; i < HUSK_TRACE_PROGRAM_ARGUMENTS; i++)
        steps[i].type = husk_element_type_find(i == 0 ? "float32" : "int64");
    memcpy(steps + HUSK_TRACE_PROGRAM_ARGUMENTS, body, count * sizeof *body);
    return husk_writer_program(writer, &(HuskStoredProgram){n_tables, n_steps - 1, n_steps, steps});
}

static void write_attention(HuskWriter *writer, HuskId kernel)
{
    const HuskElementType *real = husk_element_type_find("float32");
    const HuskElementType *integer = husk_element_type_find("int64");
    const HuskElementType *truth = husk_element_type_find("bool");
    HuskId bias = line(writer, 2);
    HuskId sum = line(writer, 3);
    const HuskStoredStep score_mod[] = {
        {HUSK_STORED_LOAD, NULL, real, .n_operands = 1, {2}, bias},
        {HUSK_STORED_APPLY, "sub", integer, .n_operands = 2, {4, 3}, bias},
        {HUSK_STORED_CAST, NULL, real, .n_operands = 1, {6}, bias},
        {HUSK_STORED_APPLY, "mul", real, .n_operands = 2, {5, 7}, bias},
        {HUSK_STORED_APPLY, "add", real, .n_operands = 2, {0, 8}, sum},
        {HUSK_STORED_NUMBER, NULL, real, .real = 0.5},
        {HUSK_STORED_APPLY, "mul", real, .n_operands = 2, {9, 10}, sum},
    };
    HuskStoredStep mask_mod = {HUSK_STORED_APPLY, "lt",   truth,
                               .n_operands = 2,   {4, 3}, line(writer, 5)};
    HuskWriteAttention row = {SCALE, SAMPLE_BLOCK, SAMPLE_BLOCK, .n_lane_axes = 1};

    row.score_mod = write_program(writer, 1, score_mod, G_N_ELEMENTS(score_mod));
    row.mask_mod = write_program(writer, 0, &mask_mod, 1);
    husk_writer_attention(writer, kernel, &row);
}

static HuskId begin_with(HuskWriter *writer, HuskWriteEvent event)
{
    event.frame = line(writer, 6);
    return husk_writer_begin(writer, &event);
}

#define BEGIN(...) begin_with(writer, (HuskWriteEvent){.kind = __VA_ARGS__})

static void end(HuskWriter *writer, int count)
{
    while (count-- > 0)
        husk_writer_end(writer, NULL, 0);
}

/* Nothing reads the value, the output, the lse or the seeds, so others stand in for them. */
static void write_kernel(HuskWriter *writer, const Tensors *tensors, bool is_backward)
{
    const char *name = is_backward ? "flex_attention_backward" : "flex_attention";
    const HuskId outputs[] = {tensors->query, tensors->peak, tensors->peak, tensors->total};
    const HuskId ids[N_BACKWARD_INPUTS] = {
        tensors->query, tensors->key,  tensors->key,   tensors->blocks, tensors->slopes,
        tensors->query, tensors->peak, tensors->total, tensors->query,  tensors->peak};
    HuskWriteInput inputs[N_BACKWARD_INPUTS];

    for (int i = 0; i < N_BACKWARD_INPUTS; i++)
        inputs[i] = (HuskWriteInput){.tensor = ids[i]};
    BEGIN(HUSK_EVENT_DISPATCH, name, 1, "vmap", "batched");
    write_attention(writer, BEGIN(HUSK_EVENT_KERNEL, name, .action = "fused", .inputs = inputs,
                                  .n_inputs = is_backward ? N_BACKWARD_INPUTS : N_INPUTS));
    husk_writer_end(writer, outputs, is_backward ? 1 : G_N_ELEMENTS(outputs));
    end(writer, 1);
}

void sample_attention(const char *path, HuskKeep keep)
{
    HuskWriterError error;
    HuskWriter *writer = husk_writer_open(path, keep, HUSK_WRITER_DEFAULT_BUDGET, &error);

    if (!writer)
        g_error("%s", error.text);

    Tensors tensors = write_tensors(writer);
    HuskId reason = husk_writer_arguments_json(writer, "{\"reason\": \"a <b>jvp\"}");

    husk_writer_level(writer, BEGIN(HUSK_EVENT_TRANSFORM, "vmap", 1, "vmap"),
                      &(HuskWriteLevel){"attend", SAMPLE_LANES, .first_lane = SAMPLE_FIRST_LANE});
    BEGIN(HUSK_EVENT_CALL, "flex_attention");
    BEGIN(HUSK_EVENT_SCOPE, "score_mod", .action = "captured");
    BEGIN(HUSK_EVENT_CALL, "add", .traced = true);
    end(writer, 2);
    BEGIN(HUSK_EVENT_DISPATCH, "flex_attention", 2, "grad", "recorded");
    write_kernel(writer, &tensors, false);
    end(writer, 2);
    BEGIN(HUSK_EVENT_CALL, "sum");
    end(writer, 1);
    BEGIN(HUSK_EVENT_BACKWARD, "flex_attention", 2, "grad", .partner = SAMPLE_RECORDING);
    write_kernel(writer, &tensors, true);
    end(writer, 1);
    BEGIN(HUSK_EVENT_CALL, "flex_attention");
    BEGIN(HUSK_EVENT_SCOPE, "decomposed", .action = "ran", .arguments = reason);
    if (!husk_writer_close(writer, &error))
        g_error("%s", error.text);
}
