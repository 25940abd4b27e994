/* What the tests of the commands share. */
#pragma once

#include <criterion/criterion.h>

#include "tests/support/command.h"
#include "tests/support/samples.h"
#include "tests/support/scratch.h"

#define TRACE scratch_path("test.husk")

/* Writes sample_per_sample() at TRACE. */
void write_per_sample(void);

/* Expects that the command succeeded, and returns its stdout. */
const char *output_of(CommandResult result);

void expect_words(const char *text, const char *words);

/* Expects status 2, nothing on stdout, and one line with @words on stderr. */
void expect_refusal(CommandResult result, const char *words);
