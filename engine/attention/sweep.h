/* What the forward and the backward kernel share: going through the tiles that are not masked. */
#pragma once

#include "engine/attention/attention.h"
#include "engine/attention/tiles.h"

/* One call of a kernel, on plain tensors. */
typedef struct {
    const HuskAttention *attention;
    HuskTensor *const *in;
    const HuskTiles *tiles;
    int64_t item; /* bytes */
    int64_t n_lanes, n_batches, n_heads;
    int64_t group; /* heads of the query that share a head of the key */
    int64_t n_queries, n_keys, width, value_width;
    int64_t n_strips; /* of a head */
} HuskProblem;

HuskProblem husk_problem(const HuskAttention *attention, HuskTensors inputs);

/* How many threads are worth their start for @count equal parts of @problem. */
int husk_workers_for_problem(const HuskProblem *problem, int64_t count);

/* @tensor in @lane, which counts through its first @n_lane_axes axes. */
HuskTable husk_lane_of(const HuskTensor *tensor, int n_lane_axes, int64_t lane);

/* One thread's place in a problem. */
typedef struct {
    const HuskProblem *problem;
    HuskEvaluator *score_mod, *mask_mod; /* may be NULL */
    HuskTable *tables;

    int64_t lane, batch, head;
    HuskMatrix key, value, blocks;

    int64_t first_query;
    int n_queries;
    char *queries; /* scaled, with a row for each feature */

    /* The tile. */
    int64_t first_key, next_key;
    int n_keys;
    char *scores;        /* before score_mod */
    const bool *visible; /* NULL if all cells are */
    bool *flags;
} HuskSweep;

/* @count sweeps in the innermost scope, that evaluate @score_mod. NULL if memory ran out. */
HuskSweep *husk_sweeps_new(const HuskProblem *problem, const HuskProgram *score_mod, int count);
void husk_sweeps_free(HuskSweep *sweeps, int count);

/* Room for @rows rows of a strip, in the innermost scope. */
char *husk_strip_buffer(const HuskProblem *problem, int64_t rows);

/* Goes to before the first tile of a strip. @head counts through the lanes and batches too. */
void husk_sweep_start(HuskSweep *sweep, int64_t head, int64_t strip);

/* Goes on to the next tile with a visible cell, and computes its scores. */
bool husk_sweep_next(HuskSweep *sweep);

/* What score_mod makes of the @n_keys rows of the tile from @row on, at most a strip's worth. */
const void *husk_sweep_modify(HuskSweep *sweep, int row, int n_keys);

/* The rows of the current strip in @tensor, which is laid out as the query or the lse is. */
HuskMatrix husk_sweep_rows(const HuskSweep *sweep, const HuskTensor *tensor);

/* Copies those rows, of @width elements each, to the columns of @buffer, or back. */
void husk_sweep_read(const HuskSweep *sweep, char *buffer, const HuskTensor *tensor, int64_t width,
                     double factor);
void husk_sweep_write(const HuskSweep *sweep, const HuskTensor *tensor, char *buffer, int64_t width,
                      double factor);

static inline HuskMatrix husk_rows_from(const HuskProblem *problem, HuskMatrix matrix, int64_t row)
{
    matrix.data += row * matrix.row * problem->item;
    return matrix;
}

static inline char *husk_strip_row(const HuskProblem *problem, char *buffer, int64_t row)
{
    return buffer + row * HUSK_STRIP_QUERIES * problem->item;
}

/* The indices of a strip's queries or keys from @first on, repeating the one before @end. */
static inline void husk_count_from(int64_t *indices, int count, int64_t first, int64_t end)
{
    for (int i = 0; i < count; i++)
        indices[i] = husk_size_min(first + i, end - 1);
}

static inline int64_t husk_count_parts(int64_t length, int64_t part)
{
    return length / part + (length % part != 0);
}

/* ---- forward.c and backward.c: each fills in @outputs, which are contiguous ---- */

bool husk_kernel_attention(const HuskProblem *problem, HuskTensors outputs);
bool husk_kernel_attention_backward(const HuskProblem *problem, HuskTensors outputs);
