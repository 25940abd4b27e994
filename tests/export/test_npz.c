#include "tests/export/fixture.h"

TestSuite(npz, .fini = scratch_remove);

/* Has NumPy load the export into `named`, by what follows the id in each key, and run @checks. */
static void expect_numpy_agrees(const char *checks)
{
    g_autofree char *script =
        g_strconcat("import sys, numpy as np\n"
                    "from numpy.testing import assert_allclose\n"
                    "np.seterr(all='ignore')\n"
                    "arrays = dict(np.load(sys.argv[1]))\n"
                    "named = {key.partition('_')[2]: array for key, array in arrays.items()}\n"
                    "ws = np.arange(1.0, 7).reshape(2, 3)\n"
                    "xs = np.arange(1.0, 13).reshape(4, 3)\n"
                    "xs[1, 2], xs[3, 0] = -6, 0\n",
                    checks, NULL);
    const char *command[] = {g_getenv("PYTHON"), "-c", script, OUTPUT, NULL};
    g_autofree char *complaint = NULL;
    int status = -1;

    g_spawn_sync(NULL, (char **)command, NULL, 0, NULL, NULL, NULL, &complaint, &status, NULL);
    cr_expect_eq(status, 0, "%s", complaint);
}

Test(npz, holds_each_plain_tensor_under_its_id_and_name)
{
    sample_per_sample(TRACE, HUSK_KEEP_ALL);
    HuskExportSummary summary = export_as(HUSK_EXPORT_NPZ);

    cr_expect_eq(summary.values,
                 scratch_sql(TRACE, "SELECT count(DISTINCT tensor) FROM operands"
                                    " JOIN tensors ON id = tensor WHERE wrapper IS NULL"));
    expect_numpy_agrees("assert_allclose(arrays['t1_ws'], ws)\n"
                        "assert_allclose(named['z'], np.log(xs[:, None] * ws), rtol=1e-6)\n"
                        "assert named['z'].dtype == np.float32\n");
}

Test(npz, a_lane_is_what_the_code_saw_there)
{
    HuskExportOptions options = write_sample_and_choose_log(HUSK_EXPORT_NPZ);

    options.lanes[0] = 2;
    options.lanes[1] = 1;
    options.n_lanes = 2;
    export_with(&options);
    expect_numpy_agrees("assert list(named) == ['s', 'z']\n"
                        "assert_allclose(named['s'], xs[2] * ws[1])\n");
}

Test(npz, counts_the_tensors_that_kept_no_elements)
{
    toy_start(TRACE, HUSK_KEEP_ALL, 400);
    toy_line("f", 1, "θ/../x");
    toy_cos(toy_tensor(NULL, 100));
    toy_cos(toy_tensor(NULL, 2));
    toy_finish();
    HuskExportSummary summary = export_as(HUSK_EXPORT_NPZ);

    cr_expect_eq(summary.tensors, 4);
    cr_expect_eq(summary.values, 3);
    expect_numpy_agrees("assert list(arrays) == ['t1', 't3', 't4_θ_x'], list(arrays)\n");
}

Test(npz, with_nothing_to_hold_is_refused_with_the_reason)
{
    sample_per_sample(TRACE, HUSK_KEEP_ALL);
    expect_contains(refusal_of(HUSK_EXPORT_NPZ, .values = HUSK_KEEP_STATS), "--values stats");
    expect_contains(refusal_of(HUSK_EXPORT_NPZ, .lanes = {4}, .n_lanes = 1), "in that lane");

    sample_per_sample(TRACE, HUSK_KEEP_STATS);
    expect_contains(refusal_of(HUSK_EXPORT_NPZ), "record with --values all");
}

Test(npz, keeps_the_dtypes_of_numpy_and_widens_the_others_exactly)
{
    sample_dtypes(TRACE, HUSK_KEEP_ALL);
    cr_expect_eq(export_as(HUSK_EXPORT_NPZ).values, SAMPLE_UINT64);
    expect_numpy_agrees(
        "def same(key, dtype, expected):\n"
        "    assert arrays[key].dtype == dtype, key\n"
        "    np.testing.assert_array_equal(arrays[key], np.array(expected, dtype))\n"
        "inf, nan = np.inf, np.nan\n"
        "halves = np.float16([[0.1, -2.5, 300], [-0.001, inf, nan]])\n"
        "same('t1', 'f4', [[0.10009765625, -2.5, 300], [-0.00099945068359375, inf, nan]])\n"
        "same('t2', 'f2', halves)\n"
        "same('t4', 'c8', [3 + 4j, -8 - 6j])\n"
        "same('t5', 'c8', halves.ravel()[:4].astype('f4').view('c8'))\n"
        "same('t6', 'c16', 0.1 + 0.2 - 1e300j)\n"
        "same('t7', 'f4', [1, -448, nan])\n"
        "same('t8', 'i1', [-128, 127])\n"
        "same('t9', 'u8', [1, 2**64 - 1])\n");
}
