/* A test writes a trace to TRACE, and exports it to OUTPUT. */
#pragma once

#include <criterion/criterion.h>

#include "recorder/export/export.h"
#include "tests/support/dtype-sample.h"
#include "tests/support/inspect.h"
#include "tests/support/samples.h"
#include "tests/support/scratch.h"

#define TRACE scratch_path("run.husk")
#define OUTPUT scratch_path("output")

/* Both take a format, then more of HuskExportOptions. The second returns why the export failed. */
#define export_as(...) export_with(&(HuskExportOptions){.format = __VA_ARGS__})
#define refusal_of(...) refusal_with(&(HuskExportOptions){.format = __VA_ARGS__})
HuskExportSummary export_with(const HuskExportOptions *options);
const char *refusal_with(const HuskExportOptions *options);

/* Writes sample_per_sample(). Returns the options' range for its call of log. */
HuskExportOptions write_sample_and_choose_log(HuskExportFormat format);

void expect_contains(const char *text, const char *part);
void expect_lacks(const char *text, const char *part);
