#include "tests/cli/fixture.h"
#include "tests/support/dtype-sample.h"

static void write_dtypes(void)
{
    sample_dtypes(TRACE, HUSK_KEEP_ALL);
}

TestSuite(dtypes, .init = write_dtypes, .fini = scratch_remove);

static const char *printed(int tensor)
{
    g_autofree char *id = g_strdup_printf("%d", tensor);

    return output_of(run_husk("tensor", TRACE, id));
}

Test(dtypes, narrow_floats_and_integers_are_printed)
{
    expect_words(printed(SAMPLE_BFLOAT16), "0.100098          -2.5         300.0");
    expect_words(printed(SAMPLE_BFLOAT16), "1 NaN, at [1, 2]");
    expect_words(printed(SAMPLE_FLOAT16), "Plain tensor, cpu, 12 bytes");
    expect_words(printed(SAMPLE_FLOAT8), "1.0  -448.0     nan");
    expect_words(printed(SAMPLE_INT8), "-128   127");
    expect_words(printed(SAMPLE_UINT64), " 18446744073709551615\n");
}

Test(dtypes, complex_numbers_show_both_parts_and_the_range_of_their_magnitudes)
{
    const char *out = printed(SAMPLE_COMPLEX64);

    expect_words(out, "3.0+4.0j  -5.0+12.0j    0.1-1.0j");
    expect_words(out, "-8.0-6.0j    1.0+nanj   -inf+2.0j");
    expect_words(out, "magnitude min 1.00499   max 13.0");
    expect_words(out, "1 NaN, at [1, 1]\n1 Inf, at [1, 2]");
    expect_words(printed(SAMPLE_COMPLEX128), "0.30000000000000004-1e+300j");

    sample_dtypes(TRACE, HUSK_KEEP_STATS);
    expect_words(printed(SAMPLE_COLUMN), "magnitude min 5.0   max 10.0   0 NaN, 0 Inf");
}

Test(dtypes, a_tensor_without_elements_has_its_metadata_and_the_reason)
{
    static const struct {
        int tensor;
        const char *metadata;
        const char *reason;
    } cases[] = {
        {SAMPLE_QUANTISED, "cpu   #10 qint8[2]", "cannot read elements of this dtype"},
        {SAMPLE_CUDA, "cuda:0, 12 bytes   #11 f16[2, 3]", "is on cuda:0, so only its shape"},
        {SAMPLE_SPARSE, "cpu (sparse_coo)   #12 f32[1000, 1000]", "is sparse"},
        {SAMPLE_NESTED, "cpu (nested)   #13 f32[2, ?, 8]", "is nested"},
        {SAMPLE_SYMBOLIC, "no values   #14 f32[?, 0]", "only traced"},
        {SAMPLE_CONJUGATE, "cpu (conjugate view)   #15 c64[2]", "resolve_conj()"},
        {SAMPLE_NEGATED, "cpu (negated view)   #16 c64[2]", "resolve_neg()"},
        {SAMPLE_OPAQUE, "cpu (opaque)   #17 f32[2]", "not a plain array"},
        {SAMPLE_FREED, "cpu (freed)   #18 f32[2]", "freed or shrunk"},
        {SAMPLE_META, "meta   #19 f32[2]", "meta device"},
        {SAMPLE_RAGGED_LANE, "#21 f32[4]", "is nested"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *out = printed(cases[i].tensor);

        expect_words(out, cases[i].metadata);
        expect_words(out, cases[i].reason);
    }
    expect_refusal(run_husk("tensor", TRACE, "13", "-o", scratch_path("x.npy")), "is nested");
}

Test(dtypes, show_and_step_name_the_dtype_and_an_unusual_device)
{
    const char *out = output_of(run_husk("show", TRACE));

    expect_words(out, "#1 bf16[2, 3]");
    expect_words(out, "#7 f8e4m3fn[3]  NaN\n");
    expect_words(out, "#11 f16[2, 3] on cuda:0");
    expect_words(out, "#13 f32[2, ?, 8] on cpu (nested)");
    expect_words(output_of(run_husk("show", TRACE, "--json")), "\"shape\":[2,-1,8]");

    out = output_of(run_husk_with("tensor 3\ntensor 13\n", (const char *[]){"step", TRACE, NULL}));
    expect_words(out, "-5.0+12.0j");
    expect_words(out, "is nested");
}

Test(dtypes, a_wrapper_of_unknown_size_takes_the_size_beneath_it)
{
    const char *out = output_of(run_husk("tensor", TRACE, "22", "--lane", "1"));

    expect_words(out, "#22 bf16[3]");
    expect_words(out, "-0.000999451");
}

Test(dtypes, an_npz_says_what_it_left_out_and_why)
{
    CommandResult result = run_husk("export", TRACE, "--format", "npz", "--events", "9-12", "-o",
                                    scratch_path("x.npz"));

    cr_expect_eq(result.status, 0);
    expect_words(result.err,
                 "left out 3 without elements, starting at #10: this version of husk cannot read");
}
