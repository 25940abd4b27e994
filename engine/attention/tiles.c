/* Compiled once for each dtype and kind of processor, which TILE_BITS and the compiler's flags say,
 * into the table TILES. All but the product is left to the compiler to vectorise. */
#include "engine/attention/tiles.h"

#include <string.h>

#if TILE_BITS == 32
typedef float Real;
typedef uint32_t Bits;
#define MANTISSA 23
#define BIAS 127
#define SERIES_TERMS 7
#define NEGLIGIBLE (-80) /* its exp, times a value, is still no subnormal, which would be slow */
#else
typedef double Real;
typedef uint64_t Bits;
#define MANTISSA 52
#define BIAS 1023
#define SERIES_TERMS 13
#define NEGLIGIBLE (-700)
#endif

/* As many rows as leave registers for two vectors and a factor. */
#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define MOST_ROWS 8
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define MOST_ROWS 6
#else
#define VECTOR_BYTES 16
#define MOST_ROWS 6
#endif

typedef Real Vector __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(Real)), may_alias));

enum {
    LANES = VECTOR_BYTES / sizeof(Real),
    PANEL = 2 * LANES,
    QUERIES = HUSK_STRIP_QUERIES,
};

typedef Real Row[QUERIES];

#define INLINE static inline __attribute__((always_inline))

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

static void copy(HuskMatrix to, HuskMatrix from, int64_t rows, int64_t columns, double factor)
{
    for (int64_t i = 0; i < rows; i++) {
        Real *restrict target = (Real *)to.data + i * to.row;
        const Real *restrict source = (const Real *)from.data + i * from.row;

        for (int64_t j = 0; j < columns; j++)
            target[j * to.column] = source[j * from.column] * (Real)factor;
    }
}

/* ---- Exponentials ---- */

/* exp(x) = power * (1 + rest) */
typedef struct {
    Real power, rest;
} Exponential;

INLINE Exponential split_exp(Real x)
{
    /* Adding this rounds to an integer, and leaves that as an exponent in the lowest bits. */
    const Real rounder = (Real)(3 * ((Bits)1 << (MANTISSA - 1)) + BIAS);
    const double ln2_high = 0.693145751953125, ln2_low = 1.42860682030941723212e-6;
    Real rounded = x * (Real)M_LOG2E + rounder;
    Real small = x - (rounded - rounder) * (Real)ln2_high - (rounded - rounder) * (Real)ln2_low;
    Real series = 0;
    double factorial = 1;
    Exponential result;
    Bits bits;

#pragma GCC unroll 16
    for (int n = 2; n <= SERIES_TERMS; n++)
        factorial *= n;
#pragma GCC unroll 16
    for (int n = SERIES_TERMS; n >= 1; factorial /= n--)
        series = n == SERIES_TERMS ? (Real)(1 / factorial) : series * small + (Real)(1 / factorial);
    memcpy(&bits, &rounded, sizeof bits);
    bits <<= MANTISSA;
    memcpy(&result.power, &bits, sizeof bits);
    result.rest = series * small;
    return result;
}

/* For x <= 0, or NaN. */
INLINE Real decay(Real x)
{
    Exponential parts = split_exp(x);

    return x < NEGLIGIBLE ? 0 : parts.power * parts.rest + parts.power;
}

static void tanh_loop(void *out, const void *const *in, int64_t count)
{
    const Real saturated = 20;
    const Real *restrict xs = in[0];
    Real *restrict results = out;

    for (int64_t i = 0; i < count; i++) {
        Real size = fabs(xs[i]);
        Exponential parts = split_exp(2 * (size > saturated ? saturated : size));
        Real growth = parts.power * parts.rest + (parts.power - 1);

        results[i] = copysign(growth / (growth + 2), xs[i]);
    }
}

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

    for (int q = 0; q < QUERIES; q++) {
        rows[HUSK_PEAKS][q] = -INFINITY;
        rows[HUSK_TOTALS][q] = 0;
    }
}

/* A query that has seen nothing must not subtract infinity from itself. */
INLINE Real shift_for(Real peak)
{
    return peak == -INFINITY ? 0 : peak;
}

static void absorb(void *statistics, void *scores, int n_keys, void *mixed, int64_t width)
{
    Row *restrict rows = statistics, *restrict cells = scores, *restrict values = mixed;
    Row peak, shift, fading, total;

    memcpy(peak, rows[HUSK_PEAKS], sizeof peak);
    for (int64_t key = 0; key < n_keys; key++) {
        for (int q = 0; q < QUERIES; q++)
            peak[q] = cells[key][q] > peak[q] ? cells[key][q] : peak[q];
    }
    for (int q = 0; q < QUERIES; q++) {
        shift[q] = shift_for(peak[q]);
        fading[q] = decay(rows[HUSK_PEAKS][q] - shift[q]);
        total[q] = 0;
    }
    for (int64_t key = 0; key < n_keys; key++) {
        for (int q = 0; q < QUERIES; q++)
            total[q] += cells[key][q] = decay(cells[key][q] - shift[q]);
    }
    for (int q = 0; q < QUERIES; q++) {
        rows[HUSK_PEAKS][q] = peak[q];
        rows[HUSK_TOTALS][q] = rows[HUSK_TOTALS][q] * fading[q] + total[q];
    }
    for (int64_t i = 0; i < width; i++) {
        for (int q = 0; q < QUERIES; q++)
            values[i][q] *= fading[q];
    }
}

static void finish(void *statistics, void *mixed, int64_t width)
{
    Row *restrict rows = statistics, *restrict values = mixed;
    Row inverse;

    for (int q = 0; q < QUERIES; q++) {
        Real peak = rows[HUSK_PEAKS][q], total = rows[HUSK_TOTALS][q];

        inverse[q] = total == 0 ? 0 : 1 / total;
        rows[HUSK_LSES][q] = peak == INFINITY || total == 0 ? peak : peak + log(total);
        rows[HUSK_PEAKS][q] = isnan(rows[HUSK_LSES][q]) ? NAN : peak;
    }
    for (int64_t i = 0; i < width; i++) {
        for (int q = 0; q < QUERIES; q++)
            values[i][q] = inverse[q] == 0 ? 0 : values[i][q] * inverse[q];
    }
}

/* With p = softmax(s):  ds = p * (dp - sum(p * dp) + dlse), and sum(p * dp) = output . seed. */
static void prepare(void *statistics, const void *outputs, const void *seeds, int64_t width)
{
    const Real *restrict output = outputs, *restrict seed = seeds;
    Row *restrict rows = statistics;

    for (int q = 0; q < QUERIES; q++) {
        rows[HUSK_PEAKS][q] = shift_for(rows[HUSK_PEAKS][q]);
        rows[HUSK_TOTALS][q] = rows[HUSK_TOTALS][q] == 0 ? 0 : 1 / rows[HUSK_TOTALS][q];
    }
    for (int64_t i = 0; i < width; i++) {
        for (int q = 0; q < QUERIES; q++)
            rows[HUSK_LSES][q] -= output[i * QUERIES + q] * seed[i * QUERIES + q];
    }
}

static void weigh(const void *statistics, const void *scores, int n_keys, void *weights,
                  void *slopes)
{
    const Real *restrict cells = scores;
    Row *restrict weight = weights, *restrict slope = slopes;
    Row rows[HUSK_N_STATISTICS];

    memcpy(rows, statistics, sizeof rows);
    for (int64_t key = 0; key < n_keys; key++) {
        for (int q = 0; q < QUERIES; q++) {
            Real p = decay(cells[key * QUERIES + q] - rows[HUSK_PEAKS][q]) * rows[HUSK_TOTALS][q];
            Real centred = slope[key][q] + rows[HUSK_LSES][q];

            weight[key][q] = p;
            slope[key][q] = p == 0 ? 0 : p * centred;
        }
    }
}

const HuskTiles TILES = {PANEL,  multiply, copy,    hide,  begin,
                         absorb, finish,   prepare, weigh, tanh_loop};
