/* Every format appears whole or not at all. */
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/export/fixture.h"

static void set_up(void)
{
    sample_per_sample(TRACE, HUSK_KEEP_ALL);
}

TestSuite(saving, .init = set_up, .fini = scratch_remove);

static const char *failure_of(HuskExportFormat format, const char *output,
                              const HuskExportMonitor *monitor)
{
    g_autoptr(GError) error = NULL;

    cr_assert_not(
        husk_export(TRACE, &(HuskExportOptions){.format = format}, output, monitor, NULL, &error));
    return g_intern_string(error->message);
}

static void expect_old_output_alone(void)
{
    cr_expect_str_eq(inspect_text(OUTPUT), "old");
    cr_expect_str_eq(inspect_folder(scratch_path(".")), "output run.husk");
}

Test(saving, a_preview_tells_what_the_export_will_hold)
{
    for (HuskExportFormat format = 0; format <= HUSK_EXPORT_NPZ; format++) {
        HuskExportOptions options = {.format = format, .last = 30};
        HuskExportSummary preview;
        GStatBuf file;

        cr_assert(husk_export_preview(TRACE, &options, NULL, &preview, NULL));
        HuskExportSummary summary = export_with(&options);

        cr_assert_eq(g_stat(OUTPUT, &file), 0);
        cr_expect_eq(preview.size, file.st_size);
        cr_expect_arr_eq(&preview, &summary, sizeof summary);
    }
}

Test(saving, a_summary_reads_as_a_phrase)
{
    g_autofree char *full = husk_export_summary_describe(&(HuskExportSummary){
        .events = 1234567, .tensors = 310, .values = 96, .sources = 1, .size = 1200000});
    g_autofree char *bare =
        husk_export_summary_describe(&(HuskExportSummary){.events = 1, .size = 12});

    cr_expect_str_eq(full, "1,234,567 events, 310 tensors, 96 values, 1 source file; 1.2 MB");
    cr_expect_str_eq(bare, "1 event, no values, no source files; 12 bytes");
}

Test(saving, a_full_disk_leaves_the_old_file)
{
    struct rlimit before;

    g_file_set_contents(OUTPUT, "old", -1, NULL);
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &before);
    for (HuskExportFormat format = 0; format <= HUSK_EXPORT_NPZ; format++) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){500, before.rlim_max});
        const char *failure = failure_of(format, OUTPUT, NULL);
        setrlimit(RLIMIT_FSIZE, &before);

        expect_contains(failure, OUTPUT);
        expect_old_output_alone();
    }
}

static void cancel_once_begun(double fraction, gpointer cancellable)
{
    if (fraction > 0)
        g_cancellable_cancel(cancellable);
}

Test(saving, cancelling_leaves_the_old_file)
{
    sample_long_run(TRACE, 5000, 4);
    g_file_set_contents(OUTPUT, "old", -1, NULL);
    for (HuskExportFormat format = 0; format <= HUSK_EXPORT_NPZ; format++) {
        g_autoptr(GCancellable) cancellable = g_cancellable_new();
        HuskExportMonitor monitor = {cancel_once_begun, cancellable, cancellable};

        expect_contains(failure_of(format, OUTPUT, &monitor), "cancelled");
        expect_old_output_alone();
    }
}

Test(saving, a_damaged_trace_leaves_the_old_file)
{
    scratch_sql(TRACE, "PRAGMA writable_schema = ON;"
                       "UPDATE sqlite_schema SET rootpage = 9999 WHERE name = 'tensor'");
    g_file_set_contents(OUTPUT, "old", -1, NULL);
    for (HuskExportFormat format = 0; format <= HUSK_EXPORT_NPZ; format++) {
        expect_contains(failure_of(format, OUTPUT, NULL), "damaged");
        expect_old_output_alone();
    }
}

Test(saving, never_replaces_the_trace_or_a_running_recording)
{
    cr_assert_eq(symlink(TRACE, scratch_path("link")), 0);
    expect_contains(failure_of(HUSK_EXPORT_REPORT, scratch_path("link"), NULL), "being exported");

    toy_start(OUTPUT, HUSK_KEEP_ALL, 0);
    expect_contains(failure_of(HUSK_EXPORT_TRACE, OUTPUT, NULL), "recording");
    toy_finish();
}

Test(saving, names_a_place_that_cannot_be_written)
{
    expect_contains(failure_of(HUSK_EXPORT_NPZ, scratch_path("."), NULL), "Is a directory");
    expect_contains(failure_of(HUSK_EXPORT_NPZ, scratch_path("missing/a.npz"), NULL),
                    "missing/a.npz");
}
