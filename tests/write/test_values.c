#include <float.h>
#include <math.h>

#include "tests/write/fixture.h"

TestSuite(values, .fini = scratch_remove, .timeout = 60);

#define STATISTICS "SELECT min, max, nans, infs FROM tensors"
#define FATES "SELECT ifnull(absent, length(bytes)) FROM value"

typedef struct {
    const char *dtype;
    const void *bytes;
    int64_t length;
    HuskStorageMemo memo;
} Storage;

static void add_view(Storage *storage, int64_t offset, int ndim, const int64_t *shape,
                     const int64_t *strides)
{
    husk_writer_plain(writer, &(HuskWriteTensor){storage->dtype, ndim, shape, 0},
                      &(HuskWriteMemory){"cpu", strides, offset, storage->length, storage->bytes,
                                         &storage->memo});
}

static void add_whole(Storage *storage)
{
    add_view(storage, 0, 1, &storage->length, (int64_t[]){1});
}

static void add_vector(const char *dtype, const void *bytes, int64_t length)
{
    add_whole(&(Storage){.dtype = dtype, .bytes = bytes, .length = length});
}

Test(values, are_stored_once_for_all_views)
{
    Storage storage = {.dtype = "int32", .bytes = (int32_t[]){1, 2, 3, 4}, .length = 4};

    start_default();
    add_whole(&storage);
    add_view(&storage, 1, 1, (int64_t[]){2}, (int64_t[]){2});
    finish();

    expect_rows("SELECT hex(bytes) FROM value", "01000000020000000300000004000000");
    expect_rows("SELECT value, offset FROM tensor", "1|NULL; 1|1");
    expect_rows("SELECT shape, strides FROM tensors", "[4]|[1]; [2]|[2]");
}

Test(values, are_copied_at_once_and_again_after_a_write)
{
    uint8_t flags[] = {1, 0};
    Storage storage = {.dtype = "bool", .bytes = flags, .length = 2};

    start_default();
    add_whole(&storage);
    flags[1] = 1;
    storage.memo.written = true;
    add_whole(&storage);
    finish();

    expect_rows("SELECT storage, generation, hex(bytes) FROM value", "NULL|NULL|0100; 1|1|0101");
}

Test(values, have_statistics_of_their_finite_elements)
{
    start_default();
    add_vector("float32", (float[]){NAN, 2.5F, -INFINITY, -1, INFINITY}, 5);
    add_vector("float64", (double[]){NAN, NAN}, 2);
    add_vector("int64", (int64_t[]){INT64_MAX, INT64_MAX - 1}, 2);
    add_vector("float32", (float[]){0}, 0);
    finish();

    expect_rows(STATISTICS, "-1.0|2.5|1|2; NULL|NULL|2|0;"
                            " 9223372036854775806|9223372036854775807|0|0; NULL|NULL|0|0");
}

Test(values, one_odd_element_is_found_wherever_it_is)
{
    enum {
        LENGTH = 70
    };
    static const float oddities[] = {NAN, INFINITY, -3, 3};

    start(HUSK_KEEP_STATS, 0);
    for (size_t odd = 0; odd < G_N_ELEMENTS(oddities); odd++) {
        for (int place = 0; place < LENGTH; place++) {
            float elements[LENGTH] = {0};

            elements[place] = oddities[odd];
            add_vector("float32", elements, LENGTH);
        }
    }
    finish();

    expect_rows("SELECT count(*), * FROM (" STATISTICS ") GROUP BY 2, 3, 4, 5",
                "70|-3.0|0.0|0|0; 70|0.0|0.0|0|1; 70|0.0|0.0|1|0; 70|0.0|3.0|0|0");
}

Test(values, without_bytes_a_view_has_statistics_of_its_own)
{
    Storage storage = {.dtype = "float32", .bytes = (float[]){1, 2, NAN, 4, 5, 6}, .length = 6};

    start(HUSK_KEEP_STATS, HUSK_WRITER_DEFAULT_BUDGET);
    add_view(&storage, 0, 2, (int64_t[]){2, 3}, (int64_t[]){3, 1});
    add_view(&storage, 0, 2, (int64_t[]){3, 2}, (int64_t[]){1, 3});
    add_view(&storage, 1, 1, (int64_t[]){2}, (int64_t[]){3});
    add_view(&storage, 0, 2, (int64_t[]){2, 3}, (int64_t[]){0, 1});
    finish();

    expect_rows(STATISTICS, "1.0|6.0|1|0; 1.0|6.0|1|0; 2.0|5.0|0|0; 1.0|2.0|2|0");
    expect_rows(FATES, "stats; stats; stats");
}

Test(values, none_leaves_nothing_of_the_data)
{
    static const double secret[] = {1234.5678, 1234.5678};
    uint64_t big_endian;

    memcpy(&big_endian, secret, sizeof big_endian);
    big_endian = GUINT64_TO_BE(big_endian); /* as SQLite stores a minimum */
    start(HUSK_KEEP_NONE, HUSK_WRITER_DEFAULT_BUDGET);
    add_vector("float64", secret, 2);
    finish();

    expect_rows("SELECT shape, min FROM tensors", "[2]|NULL");
    cr_expect_not(inspect_holds(TRACE, secret, sizeof *secret));
    cr_expect_not(inspect_holds(TRACE, &big_endian, sizeof big_endian));
}

Test(values, past_the_budget_only_what_fits_or_is_tiny_keeps_its_bytes)
{
    static const float elements[100] = {7};

    start(HUSK_KEEP_ALL, 500);
    add_vector("float32", elements, 100);
    add_vector("float32", elements, 100);
    add_vector("float32", elements, 25);
    add_vector("float32", elements, 25);
    add_vector("float32", elements, 1);
    finish();

    expect_rows(FATES, "400; budget; 100; budget; 4");
    expect_rows("SELECT DISTINCT max FROM tensors", "7.0");
}

Test(values, the_first_nan_is_kept_however_many_infinities_came_before)
{
    static const float masked[100] = {-INFINITY};
    static const float broken[100] = {NAN};

    start(HUSK_KEEP_ALL, 0);
    for (int i = 0; i < 50; i++)
        add_vector("float32", masked, 100);
    for (int i = 0; i < 50; i++)
        add_vector("float32", broken, 100);
    finish();

    expect_rows("SELECT nans, min(id), count(*) FROM value WHERE absent IS NULL GROUP BY nans",
                "0|1|8; 1|51|8");
}

Test(values, one_larger_than_the_buffer_goes_in_whole)
{
    enum {
        LENGTH = 3 << 20
    };
    g_autofree int32_t *elements = g_new0(int32_t, LENGTH);

    elements[LENGTH / 2] = -5;
    elements[LENGTH - 1] = 0x01020304;
    start_default();
    add_vector("int32", elements, LENGTH);
    finish();

    expect_rows("SELECT bytes, min, max FROM value", "12582912|-5|16909060");
    expect_rows("SELECT count(*), max(position), hex(substr(bytes, -4)) FROM value_part",
                "12|11|04030201");
}

/* The expected figures are PyTorch's. */
Test(values, statistics_cover_every_bit_pattern_of_the_narrow_floats)
{
    static uint16_t words[UINT16_MAX + 1];
    uint8_t bytes[UINT8_MAX + 1];

    for (int i = 0; i <= UINT16_MAX; i++) {
        words[i] = i;
        bytes[i & UINT8_MAX] = i;
    }
    start_default();
    add_vector("float16", words, G_N_ELEMENTS(words));
    add_vector("bfloat16", words, G_N_ELEMENTS(words));
    add_vector("float8_e4m3fn", bytes, sizeof bytes);
    add_vector("float8_e4m3fnuz", bytes, sizeof bytes);
    add_vector("float8_e5m2", bytes, sizeof bytes);
    add_vector("float8_e5m2fnuz", bytes, sizeof bytes);
    add_vector("float8_e8m0fnu", bytes, sizeof bytes);
    finish();

    expect_rows(STATISTICS " WHERE id NOT IN (2, 7)",
                "-65504.0|65504.0|2046|2; -448.0|448.0|2|0; -240.0|240.0|1|0; "
                "-57344.0|57344.0|6|2; -57344.0|57344.0|1|0");
    expect_rows("SELECT min = -max, max / 1e38 BETWEEN 3.38953 AND 3.38954, nans, infs"
                " FROM tensors WHERE id = 2",
                "1|1|254|2");
    /* 2^-127 and 2^127 */
    expect_rows("SELECT min * max, max / 1e38 BETWEEN 1.70141 AND 1.70142, nans, infs"
                " FROM tensors WHERE id = 7",
                "1.0|1|1|0");
}

Test(values, finite_16_bit_floats_sort_by_value_in_whole_and_strided_runs)
{
    uint16_t bits[100];
    Storage storage = {.dtype = "bfloat16", .bytes = bits, .length = 100};

    for (int i = 0; i < 100; i++)
        bits[i] = 0xbf80; /* -1 */
    bits[41] = 0xc020;    /* -2.5 */
    bits[77] = 0x4396;    /* 300 */
    bits[50] = 0xbf00;    /* -0.5 */
    start(HUSK_KEEP_STATS, 0);
    add_whole(&storage);
    add_view(&storage, 0, 1, (int64_t[]){50}, (int64_t[]){2});
    finish();

    expect_rows(STATISTICS, "-2.5|300.0|0|0; -1.0|-0.5|0|0");
}

Test(values, a_complex_number_counts_as_its_magnitude_and_is_finite_if_both_parts_are)
{
    start_default();
    add_vector("complex64", (float[]){3, -4, 0, 0, 1, NAN, INFINITY, NAN, 1, -INFINITY}, 5);
    add_vector("complex128", (double[]){DBL_MAX, DBL_MAX, 3e-200, 4e-200}, 2);
    add_vector("bcomplex32", (uint16_t[]){0x4040, 0xc080, 0x3f80, 0x7f80}, 2); /* 3-4j, 1+infj */
    finish();

    expect_rows(STATISTICS " WHERE id = 1", "0.0|5.0|2|1");
    expect_rows(STATISTICS " WHERE id = 3", "5.0|5.0|0|1");
    expect_rows(
        "SELECT round(min * 1e200, 9), max > 1.79e308, nans, infs FROM tensors WHERE id = 2",
        "5.0|1|0|0");
}

Test(values, small_and_unsigned_integers_keep_their_sign)
{
    static const char *const dtypes[] = {"int8", "uint8", "int16", "uint16", "uint32"};
    const uint32_t bits[] = {UINT32_MAX, 1};

    start_default();
    for (size_t i = 0; i < G_N_ELEMENTS(dtypes); i++)
        add_vector(dtypes[i], bits, sizeof bits / husk_element_type_find(dtypes[i])->size);
    add_vector("uint64", (uint64_t[]){UINT64_MAX, INT64_MAX}, 2);
    finish();

    expect_rows("SELECT min, max FROM tensors WHERE id < 6",
                "-1|1; 0|255; -1|1; 0|65535; 1|4294967295");
    expect_rows("SELECT min, max = 18446744073709551615.0 FROM tensors WHERE id = 6",
                "9223372036854775807|1");
}
