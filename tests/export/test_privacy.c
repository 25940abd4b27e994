/* What is left out is absent from the bytes, in every format. */
#include "tests/export/fixture.h"

#define SECRET 1234.5F

static const HuskExportFormat formats[] = {HUSK_EXPORT_REPORT, HUSK_EXPORT_TRACE,
                                           HUSK_EXPORT_PERFETTO, HUSK_EXPORT_NPZ};

/* A path in every place that can hold one. */
static void write_private_trace(void)
{
    toy_start(TRACE, HUSK_KEEP_ALL, HUSK_WRITER_DEFAULT_BUDGET);
    HuskWriter *writer = toy_writer();

    toy_source("/home/ada/work/train.py", "recipe = load('/mnt/ada/x.pt')  # confidential\n");
    husk_writer_meta(writer, "program", "/home/ada/work/train.py");
    husk_writer_meta(writer, "arguments", "[\"--data\",\"/srv/ada/set\"]");
    toy_line("<module>", 1, "recipe");
    toy_push_vmap("partial(f, root='/mnt/ada/models')", 2);
    Toy *x = toy_wrap_batched("x", toy_tensor(((float[]){-1, SECRET, 2, 9999}), 2, 2), 0);
    toy_sin(x);

    HuskId arguments = husk_writer_arguments_json(writer, "{\"file\":\"/mnt/ada/x.pt\"}");
    HuskWriteInput input = {toy_id(x), false};
    husk_writer_begin(writer, &(HuskWriteEvent){.kind = HUSK_EVENT_CALL,
                                                .name = "load",
                                                .frame = 1,
                                                .arguments = arguments,
                                                .inputs = &input,
                                                .n_inputs = 1});
    HuskId error = husk_writer_begin(
        writer, &(HuskWriteEvent){.kind = HUSK_EVENT_ERROR, .name = "OSError", .frame = 1});
    husk_writer_error(writer, error,
                      &(HuskWriteError){
                          .message = "No such file: '/mnt/ada/x.pt'",
                          .traceback = "  File \"/home/ada/work/train.py\", line 1\n"
                                       "    recipe = load('/mnt/ada/x.pt')  # confidential\n"
                                       "  File \"/home/ada/venv/lib/io.py\", line 9\n",
                          .fatal = true,
                      });
    toy_finish();
}

TestSuite(privacy, .init = write_private_trace, .fini = scratch_remove);

static bool holds(const char *text)
{
    return inspect_holds(OUTPUT, text, strlen(text));
}

static bool holds_secret_element(void)
{
    return inspect_holds(OUTPUT, &(float){SECRET}, sizeof(float)) || holds("1234.5");
}

Test(privacy, no_export_holds_an_absolute_path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        export_as(formats[i]);
        cr_expect_not(holds("/ada") || holds("/home") || holds("/mnt") || holds("husk-test-"), "%s",
                      husk_export_format_name(formats[i]));
    }
}

Test(privacy, no_source_leaves_out_text_tracebacks_and_variables)
{
    export_as(HUSK_EXPORT_TRACE);
    cr_assert(holds("confidential") && holds("recipe"));

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        cr_expect_eq(export_as(formats[i], .no_source = true).sources, 0);
        cr_expect_not(holds("confidential") || holds("recipe"), "%s",
                      husk_export_format_name(formats[i]));
    }
}

Test(privacy, stats_leaves_out_the_elements_and_none_the_statistics_too)
{
    static const guchar maximum_in_sqlite[] = {0x40, 0xC3, 0x87, 0x80, 0, 0, 0, 0}; /* 9999.0 */

    for (HuskExportFormat format = HUSK_EXPORT_REPORT; format <= HUSK_EXPORT_TRACE; format++) {
        export_as(format);
        cr_expect(holds_secret_element());

        cr_expect_eq(export_as(format, .values = HUSK_KEEP_STATS).values, 0);
        cr_expect_not(holds_secret_element());
        cr_expect(holds("9999") || inspect_holds(OUTPUT, maximum_in_sqlite, 8));

        export_as(format, .values = HUSK_KEEP_NONE);
        cr_expect_not(holds_secret_element() || holds("9999") ||
                      inspect_holds(OUTPUT, maximum_in_sqlite, 8));
    }
}

Test(privacy, a_lane_leaves_out_the_other_lanes)
{
    export_as(HUSK_EXPORT_NPZ, .lanes = {0}, .n_lanes = 1);
    cr_expect(holds_secret_element());
    export_as(HUSK_EXPORT_NPZ, .lanes = {1}, .n_lanes = 1);
    cr_expect_not(holds_secret_element());
    export_as(HUSK_EXPORT_REPORT, .lanes = {1}, .n_lanes = 1);
    cr_expect_not(holds_secret_element());
}

Test(privacy, a_range_leaves_out_the_values_errors_and_files_of_other_events)
{
    toy_start(TRACE, HUSK_KEEP_ALL, HUSK_WRITER_DEFAULT_BUDGET);
    toy_source("/work/public.py", "shared\n");
    toy_line("<module>", 1, NULL);
    toy_push_vmap("f", 2);
    Toy *secret = toy_wrap_batched("x", toy_tensor(((float[]){SECRET, 0}), 2), 0);
    toy_cos(toy_tensor(NULL, 3));
    toy_source("/work/private.py", "confidential\n");
    toy_line("g", 1, NULL);
    toy_fail("add", secret, secret, "embarrassing");
    toy_finish();

    HuskId first = scratch_sql(TRACE, "SELECT min(id) FROM events WHERE name = 'cos'");
    HuskId last = scratch_sql(TRACE, "SELECT max(id) FROM events WHERE name = 'cos'");
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        export_as(formats[i], first, last);
        cr_expect_not(holds_secret_element() || holds("confidential") || holds("private.py") ||
                          holds("embarrassing"),
                      "%s", husk_export_format_name(formats[i]));
    }
}
