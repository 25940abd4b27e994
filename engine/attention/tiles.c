/* Compiled once for each dtype and kind of processor, into the table that TILES names. */
#include "engine/attention/tiles.h"

#include <string.h>

#include "engine/attention/vectors.h"

enum {
    PANEL = 2 * LANES,
    MOST_ROWS = VECTOR_BYTES == 64 ? 8 : 6, /* of a panel: their sums take most of the registers */
    QUERIES = HUSK_STRIP_QUERIES,
    PER_ROW = QUERIES / LANES,
};

typedef Vector Row[PER_ROW];

/* ---- Products ---- */

/* @rows is a constant, so that the sums stay in registers. */
INLINE void multiply_panel(const HuskProduct *product, int64_t first, int64_t column, int rows)
{
    const Real *left = (const Real *)product->left.data + first * product->left.row;
    const Real *right = (const Real *)product->right.data + column;
    Real *result = (Real *)product->result.data + first * product->result.row + column;
    int64_t left_row = product->left.row, result_row = product->result.row;
    Vector sums[MOST_ROWS][2];

#pragma GCC unroll 8
    for (int i = 0; i < rows; i++) {
        sums[i][0] = product->adds ? *(Vector *)&result[i * result_row] : (Vector){0};
        sums[i][1] = product->adds ? *(Vector *)&result[i * result_row + LANES] : (Vector){0};
    }
    for (int64_t k = 0; k < product->depth; k++) {
        Vector low = *(const Vector *)right, high = *(const Vector *)&right[LANES];

#pragma GCC unroll 8
        for (int i = 0; i < rows; i++) {
            sums[i][0] += left[i * left_row] * low;
            sums[i][1] += left[i * left_row] * high;
        }
        left += product->left.column;
        right += product->right.row;
    }
#pragma GCC unroll 8
    for (int i = 0; i < rows; i++) {
        *(Vector *)&result[i * result_row] = sums[i][0];
        *(Vector *)&result[i * result_row + LANES] = sums[i][1];
    }
}

INLINE int64_t multiply_rows(const HuskProduct *product, int64_t first, int64_t end, int rows)
{
    for (; first + rows <= end; first += rows) {
        for (int64_t column = 0; column < product->columns; column += PANEL)
            multiply_panel(product, first, column, rows);
    }
    return first;
}

/* Fewer than four rows wait for their own sums, so a rest of two is joined with the rows before. */
static void multiply(const HuskProduct *given)
{
    const HuskProduct product = *given;
    int64_t spared = product.rows % MOST_ROWS == 2 && MOST_ROWS == 6 ? MOST_ROWS : 0;
    int64_t done = multiply_rows(&product, 0, product.rows - spared, MOST_ROWS);

    done = multiply_rows(&product, done, product.rows, 4);
    multiply_rows(&product, done, product.rows, 1);
}

/* ---- Moving ---- */

typedef Real Four __attribute__((vector_size(4 * sizeof(Real)), aligned(sizeof(Real)), may_alias));

INLINE void transpose_square(Real *to, int64_t to_row, const Real *from, int64_t from_row,
                             Real factor)
{
    Four pairs[2][2];

    for (int64_t i = 0; i < 2; i++) {
        Four upper = *(const Four *)&from[2 * i * from_row] * factor;
        Four lower = *(const Four *)&from[(2 * i + 1) * from_row] * factor;

        pairs[i][0] = __builtin_shufflevector(upper, lower, 0, 4, 1, 5);
        pairs[i][1] = __builtin_shufflevector(upper, lower, 2, 6, 3, 7);
    }
    for (int64_t j = 0; j < 2; j++) {
        *(Four *)&to[2 * j * to_row] =
            __builtin_shufflevector(pairs[0][j], pairs[1][j], 0, 1, 4, 5);
        *(Four *)&to[(2 * j + 1) * to_row] =
            __builtin_shufflevector(pairs[0][j], pairs[1][j], 2, 3, 6, 7);
    }
}

static void copy(HuskMatrix to, HuskMatrix from, int64_t rows, int64_t columns, double factor)
{
    Real *restrict target = (Real *)to.data;
    const Real *restrict source = (const Real *)from.data;
    bool in_squares = rows % 4 == 0 && columns % 4 == 0;

    for (int64_t i = 0; i < rows;) {
        if (in_squares && from.column == 1 && to.row == 1) {
            for (int64_t j = 0; j < columns; j += 4)
                transpose_square(&target[i + j * to.column], to.column, &source[i * from.row + j],
                                 from.row, (Real)factor);
            i += 4;
        } else if (in_squares && to.column == 1 && from.row == 1) {
            for (int64_t j = 0; j < columns; j += 4)
                transpose_square(&target[i * to.row + j], to.row, &source[i + j * from.column],
                                 from.column, (Real)factor);
            i += 4;
        } else {
            for (int64_t j = 0; j < columns; j++)
                target[i * to.row + j * to.column] =
                    source[i * from.row + j * from.column] * (Real)factor;
            i++;
        }
    }
}

/* Before AVX-512 only 32-bit integers have a vector conversion, and positions mostly fit those. */
static void from_integers(void *out, const void *const *in, int64_t count)
{
    const int64_t *restrict integers = in[0];
    Real *restrict reals = out;
    uint64_t excess = VECTOR_BYTES == 64 ? UINT64_MAX : 0;

    for (int64_t i = 0; VECTOR_BYTES < 64 && i < count; i++) {
        reals[i] = (Real)(int32_t)integers[i];
        excess |= (uint64_t)(integers[i] - INT32_MIN);
    }
    for (int64_t i = 0; excess > UINT32_MAX && i < count; i++)
        reals[i] = (Real)integers[i];
}

/* The evaluator's arrays are whole cache lines, so here and below the last vector fits. */
static void divide_by_first(void *out, const void *const *in, int64_t count)
{
    const Vector *xs = in[0];
    Real divisor = *(const Real *)in[1], inverse = 1 / divisor;

    for (int64_t i = 0; i * LANES < count; i++)
        ((Vector *)out)[i] = isnormal(inverse) ? xs[i] * inverse : xs[i] / divisor;
}

#if TILE_BITS == 32
static void fast_tanh(void *out, const void *const *in, int64_t count)
{
    const Vector *xs = in[0];

    for (int64_t i = 0; i * LANES < count; i++)
        ((Vector *)out)[i] = hyperbolic_tangent(xs[i]);
}
#else
#define fast_tanh NULL
#endif

/* ---- Softmax ---- */

static void hide(void *cells, const void *from, const bool *visible, int count, double filler)
{
    const uint8_t *restrict flags = (const uint8_t *)visible;
    const Real *source = from;
    Real *target = cells;

    for (int i = 0; i < count; i++) {
        Real cell = source[i];

        target[i] = flags[i] ? cell : (Real)filler;
    }
}

static void begin(void *statistics)
{
    Row *rows = statistics;

    for (int i = 0; i < PER_ROW; i++) {
        rows[HUSK_PEAKS][i] = all(-INFINITY);
        rows[HUSK_TOTALS][i] = all(0);
    }
}

/* A query that has seen nothing must not subtract infinity from itself. */
INLINE Vector shift_for(Vector peak)
{
    return CHOOSE(peak == -INFINITY, all(0), peak);
}

INLINE Vector inverse_of(Vector total)
{
    return CHOOSE(total == 0, all(0), 1 / total);
}

/* Two vectors at a time, so that one's steps fill the other's waits. */
static void absorb_panel(Row *rows, Row *cells, int n_keys, int first, Vector *fading)
{
    Vector peak[2] = {rows[HUSK_PEAKS][first], rows[HUSK_PEAKS][first + 1]};
    Vector shift[2], total[2] = {all(0), all(0)};

    for (int64_t key = 0; key < n_keys; key++) {
        for (int64_t i = 0; i < 2; i++)
            peak[i] = larger(cells[key][first + i], peak[i]);
    }
    for (int i = 0; i < 2; i++)
        shift[i] = shift_for(peak[i]);
    for (int64_t key = 0; key < n_keys; key++) {
        for (int64_t i = 0; i < 2; i++)
            total[i] += cells[key][first + i] = decay(cells[key][first + i] - shift[i]);
    }
    for (int i = 0, at = first; i < 2; i++, at++) {
        fading[at] = decay(rows[HUSK_PEAKS][at] - shift[i]);
        rows[HUSK_PEAKS][at] = peak[i];
        rows[HUSK_TOTALS][at] = rows[HUSK_TOTALS][at] * fading[at] + total[i];
    }
}

static void absorb(void *statistics, void *scores, int n_keys, void *mixed, int64_t width)
{
    Row *values = mixed;
    Row fading;

    for (int first = 0; first < PER_ROW; first += 2)
        absorb_panel(statistics, scores, n_keys, first, fading);
    for (int64_t feature = 0; feature < width; feature++) {
        for (int i = 0; i < PER_ROW; i++)
            values[feature][i] *= fading[i];
    }
}

static void finish(void *statistics, void *mixed, int64_t width, int n_queries)
{
    Row *rows = statistics, *values = mixed;
    Real(*numbers)[QUERIES] = statistics;

    for (int i = 0; i < PER_ROW; i++) {
        Vector inverse = inverse_of(rows[HUSK_TOTALS][i]);

        for (int64_t feature = 0; feature < width; feature++)
            values[feature][i] = CHOOSE(inverse == 0, all(0), values[feature][i] * inverse);
    }
    for (int query = 0; query < n_queries; query++) {
        Real peak = numbers[HUSK_PEAKS][query], total = numbers[HUSK_TOTALS][query];
        Real lse = peak == INFINITY || total == 0 ? peak : peak + log(total);

        numbers[HUSK_LSES][query] = lse;
        numbers[HUSK_PEAKS][query] = isnan(lse) ? lse : peak;
    }
}

/* With p = softmax(s):  ds = p * (dp - sum(p * dp) + dlse), and sum(p * dp) = output . seed. */
static void prepare(void *statistics, const void *outputs, const void *seeds, int64_t width)
{
    const Vector *output = outputs, *seed = seeds;
    Row *rows = statistics;

    for (int i = 0; i < PER_ROW; i++) {
        Vector overlap = all(0);

        for (int64_t at = i; at < width * PER_ROW; at += PER_ROW)
            overlap += output[at] * seed[at];
        rows[HUSK_PEAKS][i] = shift_for(rows[HUSK_PEAKS][i]);
        rows[HUSK_TOTALS][i] = inverse_of(rows[HUSK_TOTALS][i]);
        rows[HUSK_LSES][i] -= overlap;
    }
}

static void weigh(const void *statistics, const void *scores, int n_keys, void *weights,
                  void *slopes)
{
    const Vector *cells = scores;
    Row *weight = weights, *slope = slopes;
    Row rows[HUSK_N_STATISTICS];

    memcpy(rows, statistics, sizeof rows);
    for (int64_t key = 0; key < n_keys; key++) {
        for (int i = 0; i < PER_ROW; i++) {
            Vector p = decay(cells[key * PER_ROW + i] - rows[HUSK_PEAKS][i]) * rows[HUSK_TOTALS][i];

            weight[key][i] = p;
            slope[key][i] = CHOOSE(p == 0, all(0), p * (slope[key][i] + rows[HUSK_LSES][i]));
        }
    }
}

const HuskTiles TILES = {PANEL,  multiply, copy,  hide,          begin,           absorb,
                         finish, prepare,  weigh, from_integers, divide_by_first, fast_tanh};
