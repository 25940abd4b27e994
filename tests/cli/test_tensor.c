#include "tests/cli/fixture.h"
#include "tests/support/inspect.h"

/* Tensors of sample_per_sample(): s = x * w as the code saw it, its plain tensor, and z
 * = log(s). */
#define S "13"
#define PLAIN_S "10"
#define Z "17"

TestSuite(tensor, .init = write_per_sample, .fini = scratch_remove);

Test(tensor, draws_the_wrappers_and_then_the_values)
{
    cr_expect_str_eq(output_of(run_husk("tensor", TRACE, S, "--lane", "1,1")),
                     "Tensor #13, s, made by mul in event 7\n"
                     "train.py:5  s = x * w\n"
                     "\n"
                     "╭ vmap 3  Batched, axis 0                  #13 f32[3]\n"
                     "│ ╭ grad 2  Tracks gradients               #12 f32[v3:2, 3]  gradient #38\n"
                     "│ │ ╭ vmap 1  Batched, axis 0              #11 f32[v3:2, 3]\n"
                     "│ │ │ value  Plain tensor, cpu, 96 bytes   #10 f32[v1:4, v3:2, 3]\n"
                     "╰ ╰ ╰\n"
                     "\n"
                     "As the code saw it, in lane 1 of vmap 1 and lane 1 of vmap 3: f32[3]\n"
                     "[0:3]   16.0   25.0  -36.0\n"
                     "\n"
                     "min -36.0   max 25.0   mean 1.66667   std 26.8866\n");
}

Test(tensor, names_the_lanes_that_went_wrong)
{
    const char *out = output_of(run_husk("tensor", TRACE, "#" Z));

    expect_words(out, "Fully unwrapped: f32[v1:4, v3:2, 3]\n");
    expect_words(out, "[v1=1, v3=0, 0:3]  1.38629  2.30259      nan\n");
    expect_words(out,
                 "2 NaN, the first at [v1=1, v3=0, 2]; lane 1 of vmap 1; every lane of vmap 3\n");
    expect_words(out, "2 Inf, the first at [v1=3, v3=0, 0]; lane 3 of vmap 1;");
}

Test(tensor, finds_the_lanes_of_a_kernels_result_through_its_call)
{
    cr_expect_str_eq(output_of(run_husk("tensor", TRACE, PLAIN_S, "--lane", "2,0")),
                     output_of(run_husk("tensor", TRACE, S, "--lane", "2,0")));
}

static void expect_npy(CommandResult result, const char *shape, const float *elements, size_t count)
{
    cr_expect_str_empty(output_of(result));
    cr_expect(inspect_holds(scratch_path("s.npy"), shape, strlen(shape)), "%s", shape);
    cr_expect(inspect_holds(scratch_path("s.npy"), elements, count * sizeof *elements));
}

Test(tensor, saves_the_whole_value_a_ring_or_a_lane)
{
    static const float s[] = {1, 4,  9,  4,  10, 18, 4, 10, -18, 16, 25, -36,
                              7, 16, 27, 28, 40, 54, 0, 22, 36,  0,  55, 72};
    const char *npy = scratch_path("s.npy");

    expect_npy(run_husk("tensor", TRACE, S, "-o", npy), "(4,2,3,)", s, 24);
    expect_npy(run_husk("tensor", TRACE, S, "-o", npy, "--lane", "2,1"), "(3,)", s + 15, 3);
    expect_npy(run_husk("tensor", TRACE, S, "-o", npy, "--lane", "2,1", "--peel", "1"), "(2,3,)",
               s + 12, 6);
}

/* What `husk tensor` prints for a trace that holds just one. */
static const char *print_alone(int ndim, const int64_t *shape)
{
    toy_start(TRACE, HUSK_KEEP_ALL, HUSK_WRITER_DEFAULT_BUDGET);
    toy_tensor_of(ndim, shape, NULL);
    toy_finish();
    return output_of(run_husk("tensor", TRACE, "1"));
}

Test(tensor, prints_any_rank_and_size)
{
    expect_words(print_alone(0, NULL), "Value: f32[]\n1.0\n");
    expect_words(print_alone(2, (int64_t[]){3, 0}), "Value: f32[3, 0]\nNo elements\n");
    expect_words(print_alone(1, (int64_t[]){10}), "   7.0   8.0\n[8:10]   9.0  10.0\n");
    expect_words(print_alone(2, (int64_t[]){100, 20}),
                 "[2, 0:20]     41.0    42.0    43.0  ...    58.0    59.0    60.0\n"
                 "...\n"
                 "[97, 0:20]  1941.0");
    cr_expect_lt(strlen(print_alone(8, (int64_t[]){4, 4, 4, 4, 4, 4, 4, 4})), 10000);
}

Test(tensor, says_what_was_kept_in_place_of_the_elements)
{
    sample_per_sample(TRACE, HUSK_KEEP_STATS);

    const char *out = output_of(run_husk("tensor", TRACE, S));
    expect_words(out, "record with --values all");
    expect_words(out, "min -36.0   max 72.0   0 NaN, 0 Inf");
    expect_refusal(run_husk("tensor", TRACE, S, "-o", scratch_path("s.npy")), "only statistics");
    cr_expect_str_eq(inspect_folder(scratch_path("")), "test.husk");
}

Test(tensor, names_what_is_wrong_and_writes_nothing)
{
    expect_refusal(run_husk("tensor", TRACE, "999"), "no tensor 999; its tensors are 1 to 41");
    expect_refusal(run_husk("tensor", TRACE, "z"), "must be a whole number");
    expect_refusal(run_husk("tensor", TRACE, S, "--peel", "4"), "has 3 wrappers");
    expect_refusal(run_husk("tensor", TRACE, S, "--lane", "4,0"), "vmap 1 has lanes 0 to 3");
    expect_refusal(run_husk("tensor", TRACE, S, "--lane", "1"), "has 2 indices");
    expect_refusal(run_husk("tensor", TRACE, S, "-o", scratch_path("no/s.npy")), "No such file");
    expect_refusal(run_husk("tensor", TRACE, S, "-o", TRACE), "the trace itself");
    output_of(run_husk("info", TRACE));
}
