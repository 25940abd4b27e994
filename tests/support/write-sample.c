/* Writes one of the sample traces, for benchmarks and for looking at by hand. */
#include <stdio.h>

#include "tests/support/dtype-sample.h"
#include "tests/support/samples.h"

#define DEFAULT_EVENTS 10000000
#define LARGE_SIDE 4096

int main(int argc, char **argv)
{
    const char *name = argc >= 3 ? argv[1] : "";

    if (g_str_equal(name, "per-sample")) {
        sample_per_sample(argv[2], HUSK_KEEP_ALL);
    } else if (g_str_equal(name, "tangents")) {
        sample_tangents(argv[2]);
    } else if (g_str_equal(name, "failure")) {
        sample_failure(argv[2]);
    } else if (g_str_equal(name, "cut-short")) {
        sample_cut_short(argv[2]);
    } else if (g_str_equal(name, "dtypes")) {
        sample_dtypes(argv[2], HUSK_KEEP_ALL);
    } else if (g_str_equal(name, "long")) {
        sample_long_run(argv[2], argc > 3 ? g_ascii_strtoll(argv[3], NULL, 10) : DEFAULT_EVENTS,
                        LARGE_SIDE);
    } else {
        fputs("Usage: write-sample per-sample|tangents|failure|cut-short|dtypes FILE\n"
              "       write-sample long FILE [EVENTS]\n",
              stderr);
        return 2;
    }
    return 0;
}
