/* Wrappers, lanes, elements, statistics and .npy files. */
#include <float.h>
#include <math.h>

#include "recorder/read/npy.h"
#include "recorder/read/statistics.h"
#include "tests/read/fixture.h"

TestSuite(onion, .init = fixture_open_per_sample, .fini = fixture_end);
TestSuite(lanes, .fini = fixture_end);
TestSuite(values, .fini = fixture_end);

static void start_toy(void)
{
    toy_start(fixture_path(), HUSK_KEEP_ALL, HUSK_WRITER_DEFAULT_BUDGET);
}

/* Ends the toy's trace and returns the onion of @x in it. */
static HuskOnion *finish_with(const Toy *x)
{
    HuskId id = toy_id(x);

    toy_finish();
    fixture_open();
    return onion_of(id);
}

static HuskValues *values_of(const HuskOnion *onion, int peel, const HuskLanes *lanes)
{
    g_autoptr(GError) error = NULL;
    HuskValues *values = husk_values_read(trace, onion, peel, lanes, &error);

    cr_assert_not_null(values, "%s", error ? error->message : "");
    return values;
}

static bool append_run(const HuskValues *values, int64_t offset, int64_t stride, int64_t length,
                       void *text)
{
    for (int64_t i = 0; i < length; i++)
        g_string_append_printf(text, " %g", values->type->real(values->data, offset + i * stride));
    return true;
}

/* "[2][3] 1 2 3 4 5 6" */
static const char *elements_of(const HuskOnion *onion, int peel, const HuskLanes *lanes)
{
    g_autoptr(HuskValues) values = values_of(onion, peel, lanes);
    g_autoptr(GString) text = g_string_new(NULL);

    for (int axis = 0; axis < values->ndim; axis++)
        g_string_append_printf(text, "[%d]", (int)values->shape[axis]);
    husk_values_foreach(values, append_run, text);
    return g_intern_string(text->str);
}

static const char *shape_of(const HuskRing *ring)
{
    g_autoptr(HuskText) text = husk_text_new();

    husk_describe_ring(text, ring);
    g_autofree char *plain = husk_text_to_plain(text);
    return g_intern_string(plain);
}

static const char *shape_at(HuskId tensor, HuskId event)
{
    g_autoptr(HuskOnion) onion = husk_onion_read_at(trace, tensor, event, NULL);

    return shape_of(&onion->rings[0]);
}

Test(onion, has_a_ring_for_each_wrapper_and_marks_the_batch_axes)
{
    g_autoptr(HuskOnion) z = onion_of(output_of(LOG));

    cr_assert_eq(z->n_rings, 4);
    cr_expect_str_eq(z->rings[0].wrapper, "batched");
    cr_expect_eq(z->rings[0].owner, INNER_VMAP);
    cr_expect_str_eq(z->rings[1].wrapper, "grad");
    cr_expect_null(z->rings[3].wrapper);
    cr_expect_str_eq(shape_of(&z->rings[0]), "f32[3]");
    cr_expect_str_eq(shape_of(&z->rings[1]), "f32[v3:2, 3]");
    cr_expect_str_eq(shape_of(&z->rings[3]), "f32[v1:4, v3:2, 3]");
}

Test(onion, finds_the_wrappers_that_were_taken_off_above_a_kernel)
{
    cr_expect_str_eq(shape_at(input_of(LOG_KERNEL, 0), LOG_KERNEL), "f32[v1:4, v3:2, 3]");
    cr_expect_eq(husk_onion_outermost(trace, output_of(LOG_KERNEL), LOG_KERNEL), output_of(LOG));
}

Test(onion, follows_a_batch_axis_through_the_views_of_a_rule)
{
    g_clear_pointer(&trace, husk_trace_free);
    sample_tangents(fixture_path());
    fixture_open();

    HuskId kernel = scratch_sql(fixture_path(), "SELECT min(id) FROM events WHERE kind = 'kernel'");
    cr_assert_str_eq(event_at(kernel).name, "movedim");
    cr_expect_str_eq(shape_at(input_of(kernel, 0), kernel), "f32[3, v1:2]");
    cr_expect_str_eq(shape_at(output_of(kernel), kernel), "f32[v1:2, 3]");
}

Test(onion, marks_no_axis_where_a_tensor_is_both_batched_and_not)
{
    g_clear_pointer(&trace, husk_trace_free);
    start_toy();
    Toy *x = toy_tensor(NULL, 2);
    toy_push_vmap("f", 2);
    toy_mul(toy_expand(toy_wrap_batched("row", x, 0), 0, 2), x);
    toy_finish();
    fixture_open();

    HuskId kernel = scratch_sql(fixture_path(), "SELECT max(id) FROM events");
    cr_expect_str_eq(shape_at(input_of(kernel - 1, 0), kernel - 1), "f32[2]");
    cr_expect_str_eq(shape_at(output_of(kernel), kernel), "f32[v1:2, 2]");
}

Test(onion, knows_when_a_wrapper_has_outlived_its_level)
{
    g_autoptr(HuskOnion) z = onion_of(output_of(LOG));

    cr_expect_not(husk_ring_has_escaped(trace, &z->rings[0], SUM));
    cr_expect(husk_ring_has_escaped(trace, &z->rings[0], HALVE));
    cr_expect_not(husk_ring_has_escaped(trace, &z->rings[1], HALVE));
}

Test(onion, says_which_tensors_there_are)
{
    GError *error = NULL;

    cr_expect_null(husk_onion_read(trace, 999, &error));
    expect_error(&error, HUSK_TRACE_ERROR_NOT_FOUND, "no tensor 999; its tensors are 1 to 41");
}

Test(lanes, each_holds_what_a_loop_would_compute, .init = fixture_open_per_sample)
{
    static const float xs[4][3] = {{1, 2, 3}, {4, 5, -6}, {7, 8, 9}, {0, 11, 12}};
    static const float ws[2][3] = {{1, 2, 3}, {4, 5, 6}};
    g_autoptr(HuskOnion) s = onion_of(output_of(MUL));

    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < 2; j++) {
            g_autofree char *wanted = g_strdup_printf("[3] %g %g %g", xs[i][0] * ws[j][0],
                                                      xs[i][1] * ws[j][1], xs[i][2] * ws[j][2]);

            cr_expect_str_eq(elements_of(s, 0, &(HuskLanes){{[1] = i, [3] = j}}), wanted);
        }
    }
}

Test(lanes, follow_the_batch_axes_wherever_they_lie)
{
    /* x[a, b, c] is 1 + 6a + 2b + c. The outer level takes c, and the inner one b. */
    start_toy();
    toy_push_vmap("f", 2);
    Toy *x = toy_wrap_batched("x", toy_tensor(NULL, 2, 3, 2), 2);
    toy_push_vmap("f", 3);
    g_autoptr(HuskOnion) onion = finish_with(toy_wrap_batched("x", x, 1));

    cr_expect_str_eq(elements_of(onion, 0, &(HuskLanes){{[1] = 1, [2] = 2}}), "[2] 6 12");
    cr_expect_str_eq(elements_of(onion, 1, &(HuskLanes){{[1] = 1}}), "[2][3] 2 4 6 8 10 12");
    cr_expect_str_eq(elements_of(onion, 2, NULL), "[2][3][2] 1 2 3 4 5 6 7 8 9 10 11 12");
    cr_expect_str_eq(elements_of(onion, 0, NULL), "[2][3][2] 1 7 3 9 5 11 2 8 4 10 6 12");
    cr_expect_str_eq(elements_of(onion, 0, &(HuskLanes){{[1] = HUSK_ALL_LANES, [2] = 0}}),
                     "[2][2] 1 7 2 8");
}

static const char *lane_of(HuskId tensor, const char *text)
{
    g_autoptr(HuskOnion) onion = onion_of(tensor);
    g_autoptr(GError) error = NULL;
    HuskLanes lanes = {0};

    return husk_lanes_parse_for(trace, onion, &lanes, text, &error)
               ? elements_of(onion, 0, &lanes)
               : g_intern_string(error->message);
}

Test(lanes, a_level_that_does_not_batch_a_tensor_ignores_its_index, .init = fixture_open_per_sample)
{
    cr_expect_str_eq(lane_of(output_of(WRAP_W), "0,1"), "[3] 4 5 6");
    cr_expect_str_eq(lane_of(output_of(WRAP_W), "3, 1"), "[3] 4 5 6");
    cr_expect_str_eq(lane_of(output_of(WRAP_X), "2"), "[3] 7 8 9");
    cr_expect_str_eq(lane_of(output_of(WRAP_X), "2,1"), "[3] 7 8 9");
    cr_expect_str_eq(lane_of(input_of(WRAP_WS, 0), "2,1"), "[2][3] 1 2 3 4 5 6");
}

Test(lanes, a_refusal_names_the_lanes_that_there_are, .init = fixture_open_per_sample)
{
    static const char *const refusals[][2] = {
        {"4,0", "vmap 1 has lanes 0 to 3"},
        {"0,-1", "vmap 3 has lanes 0 to 1"},
        {"0,x", "no lane 'x'"},
        {"1", "has 2 indices"},
        {"0,0,0", "has 2 indices"},
        {"", "has 2 indices"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
        cr_expect_not_null(strstr(lane_of(output_of(LOG), refusals[i][0]), refusals[i][1]), "%s",
                           refusals[i][0]);
    cr_expect_not_null(strstr(lane_of(output_of(LOG_KERNEL), "0,0"), "a batching rule made"));
}

Test(lanes, count_in_the_whole_batch_where_vmap_ran_in_chunks)
{
    fixture_open_edited("UPDATE level SET first_lane = 8 WHERE event = 1");

    g_autoptr(HuskOnion) x = onion_of(output_of(WRAP_X));
    g_autoptr(GArray) levels = husk_lane_levels(trace, x);
    HuskLanes lanes = {0};

    cr_expect_str_eq(lane_of(output_of(WRAP_X), "10"), "[3] 7 8 9");
    cr_expect_not_null(strstr(lane_of(output_of(WRAP_X), "2"), "lanes 8 to 11"));
    husk_lanes_clamp(&lanes, levels);
    cr_expect_eq(lanes.index[1], 8);
}

Test(lanes, are_marked_where_they_hold_nan_or_inf, .init = fixture_open_per_sample)
{
    g_autoptr(HuskOnion) z = onion_of(output_of(LOG));
    g_autoptr(HuskValues) values = values_of(z, 0, NULL);
    g_autoptr(GByteArray) masks = husk_values_non_finite(values, 0);
    int64_t index[3];

    cr_assert_eq(masks->len, 4);
    cr_expect_arr_eq(masks->data, ((guint8[]){0, HUSK_HOLDS_NAN, 0, HUSK_HOLDS_INF}), 4);
    cr_assert(husk_values_find(values, HUSK_HOLDS_NAN, index));
    cr_expect_arr_eq(index, ((int64_t[]){1, 0, 2}), sizeof index);
}

Test(values, a_view_of_the_finite_part_of_a_storage_is_finite)
{
    static const float storage[] = {NAN, 1, 2, INFINITY};
    HuskStorageMemo memo = {0};
    HuskId views[3];

    start_toy();
    for (int offset = 0; offset < 3; offset++)
        views[offset] =
            husk_writer_plain(toy_writer(), &(HuskWriteTensor){"float32", 1, (int64_t[]){2}, 0},
                              &(HuskWriteMemory){"cpu", (int64_t[]){1}, offset, 4, storage, &memo});
    toy_finish();
    fixture_open();

    for (int offset = 0; offset < 3; offset++) {
        static const HuskNonFinite wanted[] = {HUSK_HOLDS_NAN, 0, HUSK_HOLDS_INF};
        g_autoptr(HuskOnion) view = onion_of(views[offset]);

        cr_expect_eq(husk_onion_non_finite(trace, view), wanted[offset]);
    }
}

Test(values, says_why_they_are_absent)
{
    static const struct {
        HuskKeep keep;
        int64_t budget;
        const char *advice;
    } cases[] = {
        {HUSK_KEEP_STATS, 1000, "only statistics"},
        {HUSK_KEEP_NONE, 1000, "keeps no values"},
        {HUSK_KEEP_ALL, 10, "larger --budget"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;

        g_clear_pointer(&trace, husk_trace_free);
        toy_start(fixture_path(), cases[i].keep, cases[i].budget);
        g_autoptr(HuskOnion) onion = finish_with(toy_tensor(NULL, 50));
        cr_expect_null(husk_values_read(trace, onion, 0, NULL, &error));
        expect_error(&error, HUSK_TRACE_ERROR_NO_VALUES, cases[i].advice);
        cr_expect_eq(onion->stored.max, cases[i].keep == HUSK_KEEP_NONE ? 0 : 50);
    }
}

/* Returns a vector of @length elements of @dtype, through a trace. */
static HuskValues *vector(const char *dtype, const void *elements, int64_t length)
{
    g_clear_pointer(&trace, husk_trace_free);
    start_toy();
    HuskId id = husk_writer_plain(
        toy_writer(), &(HuskWriteTensor){dtype, 1, &length, 0},
        &(HuskWriteMemory){"cpu", (int64_t[]){1}, 0, length, elements, &(HuskStorageMemo){0}});
    toy_finish();
    fixture_open();

    g_autoptr(HuskOnion) onion = onion_of(id);
    return values_of(onion, 0, NULL);
}

Test(values, are_written_exactly_in_every_dtype)
{
    g_autoptr(HuskValues) singles = vector("float32", (float[]){0.1F, 100, -INFINITY}, 3);
    g_autoptr(HuskValues) doubles = vector("float64", (double[]){0.1 + 0.2}, 1);
    g_autoptr(HuskValues) longs = vector("int64", (int64_t[]){INT64_MAX}, 1);
    g_autoptr(HuskValues) flags = vector("bool", (uint8_t[]){0, 1}, 2);
    char text[HUSK_ELEMENT_TEXT_SIZE];

    cr_expect_str_eq(husk_values_format(singles, 0, HUSK_EXACT_DIGITS, text), "0.1");
    cr_expect_str_eq(husk_values_format(singles, 1, HUSK_EXACT_DIGITS, text), "100.0");
    cr_expect_str_eq(husk_values_format(singles, 2, HUSK_EXACT_DIGITS, text), "-inf");
    cr_expect_str_eq(husk_values_format(doubles, 0, HUSK_EXACT_DIGITS, text),
                     "0.30000000000000004");
    cr_expect_str_eq(husk_values_format(longs, 0, 3, text), "9223372036854775807");
    cr_expect_str_eq(husk_values_format(flags, 1, 3, text), "True");
}

/* Each digest is of PyTorch's float32 for all bit patterns in order, with one NaN for all. */
Test(values, narrow_floats_are_decoded_as_pytorch_does)
{
    static const char *const cases[][2] = {
        {"float16", "7bb588dbd4c71b701d669c24706ea7ab"},
        {"bfloat16", "f25373847e7eace3431203770e3363c9"},
        {"float8_e4m3fn", "61bfd052a4a495f4d14f9c86db61cf11"},
        {"float8_e4m3fnuz", "8063429cc062b54850cd5488fd467d6d"},
        {"float8_e5m2", "7b5ea1e6f6c2da512fbdc00c6621e42c"},
        {"float8_e5m2fnuz", "d949fbbc367eaac78f8b4b06efd7b860"},
        {"float8_e8m0fnu", "a1adbfd30434923d931b91b781c412c7"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const HuskElementType *type = husk_element_type_find(cases[i][0]);
        g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_MD5);

        for (uint32_t bits = 0; bits < 1U << (CHAR_BIT * type->size); bits++) {
            float single = (float)type->real(&bits, 0);

            g_checksum_update(digest, (const guchar *)&single, sizeof single);
        }
        cr_expect_str_eq(g_checksum_get_string(digest), cases[i][1], "%s", type->name);
    }
}

Test(values, statistics_leave_out_what_is_not_finite)
{
    g_autoptr(HuskValues) values =
        vector("float32", (float[]){2, 4, NAN, 4, 4, 5, -INFINITY, 5, 7, 9}, 10);
    HuskStatistics statistics;
    int64_t bins[4];

    husk_values_statistics(values, &statistics);
    cr_expect(statistics.finite == 8 && statistics.nans == 1 && statistics.negative_infs == 1);
    cr_expect(statistics.min == 2 && statistics.max == 9);
    cr_expect(statistics.mean == 5 && statistics.std == 2);
    cr_expect_float_eq(statistics.rms, sqrt(29), 1e-12);

    husk_values_histogram(values, 1, 9, bins, 4);
    cr_expect_arr_eq(bins, ((int64_t[]){1, 3, 2, 2}), sizeof bins);
}

Test(values, statistics_survive_extremes)
{
    g_autoptr(HuskValues) huge = vector("float64", (double[]){DBL_MAX, -DBL_MAX}, 2);
    g_autoptr(HuskValues) narrow = vector("float64", (double[]){1e15 - 1, 1e15 + 1}, 2);
    g_autoptr(HuskValues) empty = vector("float64", (double[]){0}, 0);
    HuskStatistics statistics;

    husk_values_statistics(huge, &statistics);
    cr_expect(statistics.mean == 0 && statistics.std == DBL_MAX);
    husk_values_statistics(narrow, &statistics);
    cr_expect_eq(statistics.std, 1);
    husk_values_statistics(empty, &statistics);
    cr_expect(statistics.finite == 0 && isnan(statistics.mean));
}

Test(values, are_saved_in_c_order_after_an_aligned_header)
{
    static const char header[] = "\x93NUMPY\x01\x00\x76\x00"
                                 "{'descr': '<f4', 'fortran_order': False, 'shape': (3,2,)}";
    static const float transposed[] = {1, 4, 2, 5, 3, 6};
    g_autofree char *bytes = NULL;
    gsize size = 0;

    start_toy();
    g_autoptr(HuskOnion) onion = finish_with(toy_movedim(toy_tensor(NULL, 2, 3), 0, 1));
    g_autoptr(HuskValues) values = values_of(onion, 0, NULL);

    cr_assert(husk_npy_save(values, scratch_path("x.npy"), NULL));
    cr_assert(g_file_get_contents(scratch_path("x.npy"), &bytes, &size, NULL));
    cr_assert_eq(size, 128 + sizeof transposed);
    cr_expect_arr_eq(bytes, header, sizeof header - 1);
    cr_expect_eq(bytes[127], '\n');
    cr_expect_arr_eq(bytes + 128, transposed, sizeof transposed);
}
