/* libFuzzer's target. HUSK_FUZZ_SEEDS names a folder of traces. */
#include "tests/fuzz/exercise.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char *folder = g_getenv("HUSK_FUZZ_SEEDS");
    g_autoptr(GDir) listing = folder ? g_dir_open(folder, 0, NULL) : NULL;

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        if (g_str_has_suffix(name, ".husk"))
            case_add_seed(path);
    }
    if (!seeds)
        g_error("HUSK_FUZZ_SEEDS must name a folder of traces");

    /* The reader would end an endless loop by itself, and so hide it. */
    g_setenv("HUSK_TIME_LIMIT", "0", TRUE);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autofree char *path = case_scratch("damaged.husk");
    Case written;

    if (case_write(text, path, &written)) {
        exercise(path, &written, NULL);
        g_free(written.failure);
    }
    return 0;
}
