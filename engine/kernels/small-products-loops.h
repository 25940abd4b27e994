/*
 * The loops for one dtype and kind of processor. The file that includes this defines Number,
 * VECTOR_BYTES and NAMED(), and may do so again afterwards.
 */

#define LANES ((int64_t)(VECTOR_BYTES / sizeof(Number)))
#define Vector NAMED(Vector)

/* At any address of a Number. */
typedef Number Vector
    __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(Number)), may_alias));

/* Runs @one, a function of (out, left, right, a, b), on each pair of matrices. */
#define FOR_EACH_PAIR(loop, one)                                                                 \
    TARGET static void NAMED(loop)(void *out, const HuskMatrices *a, const HuskMatrices *b,      \
                                   int64_t count)                                                \
    {                                                                                            \
        for (int64_t i = 0; i < count; i++) {                                                    \
            NAMED(one)                                                                           \
            ((Number *)out + i * a->rows * b->columns, (const Number *)a->data + i * a->spacing, \
             (const Number *)b->data + i * b->spacing, *a, *b);                                  \
        }                                                                                        \
    }

#define INLINE TARGET static inline __attribute__((always_inline))

/* ---- Any strides ---- */

INLINE void NAMED(scalars_to_depth)(Number *restrict out, const Number *left, const Number *right,
                                    HuskMatrices a, HuskMatrices b, int64_t depth)
{
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j < b.columns; j++) {
            Number sum = 0;

            for (int64_t k = 0; k < depth; k++) {
                sum += left[i * a.row_stride + k * a.column_stride] *
                       right[k * b.row_stride + j * b.column_stride];
            }
            *out++ = sum;
        }
    }
}

/* Squares of the sizes that geometry is full of get loops that the compiler unrolls. */
INLINE void NAMED(by_scalars)(Number *out, const Number *left, const Number *right, HuskMatrices a,
                              HuskMatrices b)
{
    bool square = a.rows == a.columns && a.columns == b.columns;

    if (square && a.rows == 2) {
        a.rows = b.columns = 2;
        NAMED(scalars_to_depth)(out, left, right, a, b, 2);
    } else if (square && a.rows == 3) {
        a.rows = b.columns = 3;
        NAMED(scalars_to_depth)(out, left, right, a, b, 3);
    } else {
        NAMED(scalars_to_depth)(out, left, right, a, b, a.columns);
    }
}
FOR_EACH_PAIR(scalars, by_scalars)

/* ---- The rows of a and the columns of b are contiguous ---- */

INLINE Number NAMED(dot)(const Number *left, const Number *right, int64_t depth)
{
    Vector even = {0}, odd = {0};
    Number sum = 0;
    int64_t k = 0;

    for (; k + 2 * LANES <= depth; k += 2 * LANES) {
        even += *(const Vector *)(left + k) * *(const Vector *)(right + k);
        odd += *(const Vector *)(left + k + LANES) * *(const Vector *)(right + k + LANES);
    }
    if (k + LANES <= depth) {
        even += *(const Vector *)(left + k) * *(const Vector *)(right + k);
        k += LANES;
    }
    even += odd;
    for (int64_t lane = 0; lane < LANES / 2; lane++)
        sum += even[lane] + even[lane + LANES / 2];
    for (; k < depth; k++)
        sum += left[k] * right[k];
    return sum;
}

INLINE void NAMED(by_dots)(Number *restrict out, const Number *left, const Number *right,
                           HuskMatrices a, HuskMatrices b)
{
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j < b.columns; j++)
            *out++ = NAMED(dot)(left + i * a.row_stride, right + j * b.column_stride, a.columns);
    }
}
FOR_EACH_PAIR(dots, by_dots)

/* ---- The rows of b are contiguous, and at least a vector long ---- */

/* Fills @height rows, a vector at a time. The last vector of a row may overlap the one before. */
INLINE void NAMED(fill_rows)(Number *restrict out, const Number *left, const Number *right,
                             HuskMatrices a, HuskMatrices b, int height)
{
    for (int64_t start = 0; start < b.columns; start += LANES) {
        int64_t j = start + LANES <= b.columns ? start : b.columns - LANES;
        Vector sums[TILE_ROWS] = {0};

        for (int64_t k = 0; k < a.columns; k++) {
            Vector part = *(const Vector *)(right + k * b.row_stride + j);

            for (int i = 0; i < height; i++)
                sums[i] += left[i * a.row_stride + k * a.column_stride] * part;
        }
        for (int i = 0; i < height; i++)
            *(Vector *)(out + i * b.columns + j) = sums[i];
    }
}

INLINE void NAMED(by_rows)(Number *out, const Number *left, const Number *right, HuskMatrices a,
                           HuskMatrices b)
{
    int64_t i = 0;

    for (; i + TILE_ROWS <= a.rows; i += TILE_ROWS)
        NAMED(fill_rows)(out + i * b.columns, left + i * a.row_stride, right, a, b, TILE_ROWS);
    for (; i < a.rows; i++)
        NAMED(fill_rows)(out + i * b.columns, left + i * a.row_stride, right, a, b, 1);
}
FOR_EACH_PAIR(rows, by_rows)

/* ---- A column times a contiguous row ---- */

INLINE void NAMED(by_scaling)(Number *restrict out, const Number *left, const Number *right,
                              HuskMatrices a, HuskMatrices b)
{
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j < b.columns; j++)
            out[i * b.columns + j] = left[i * a.row_stride] * right[j];
    }
}
FOR_EACH_PAIR(outer, by_scaling)

static const Loops NAMED(loops) = {LANES, NAMED(scalars), NAMED(dots), NAMED(rows), NAMED(outer)};

#undef INLINE
#undef FOR_EACH_PAIR
#undef Vector
#undef LANES
#undef Number
#undef NAMED
