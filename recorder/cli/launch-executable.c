#include "recorder/cli/launch-executable.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include "recorder/bridge/include/husk/record.h"
#include "recorder/bridge/whole-program.h"

/* Only a regular file is read: a script may come from a pipe, which can be read just once. */
static bool read_at(const char *path, void *target, size_t bytes, size_t offset)
{
    int file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY) : -1;
    bool whole = file >= 0 && pread(file, target, bytes, (off_t)offset) == (ssize_t)bytes;

    if (file >= 0)
        close(file);
    return whole;
}

bool husk_is_executable(const char *path)
{
    char magic[SELFMAG];

    return read_at(path, magic, sizeof magic, 0) && memcmp(magic, ELFMAG, sizeof magic) == 0;
}

static bool loads_libraries(const char *path)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;

    if (!read_at(path, &header, sizeof header, 0))
        return false;
    for (size_t i = 0; i < header.e_phnum; i++) {
        if (read_at(path, &segment, sizeof segment, header.e_phoff + i * sizeof segment) &&
            segment.p_type == PT_INTERP)
            return true;
    }
    return false;
}

static int open_library(const char *path, GError **error)
{
    int file = open(path, O_RDONLY);

    if (file < 0) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
                    "this installation is incomplete: %s: %s", path, g_strerror(errno));
    }
    return file;
}

void husk_launch_executable(const HuskPaths *paths, char **words, const HuskLaunch *launch,
                            GError **error)
{
    static const HuskValues values[] = {[HUSK_KEEP_ALL] = HUSK_VALUES_ALL,
                                        [HUSK_KEEP_STATS] = HUSK_VALUES_STATS,
                                        [HUSK_KEEP_NONE] = HUSK_VALUES_NONE};

    if (!loads_libraries(words[0])) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    "'%s' is not a program that loads shared libraries; link it with "
                    "`pkg-config --libs husk`, and without -static",
                    words[0]);
        return;
    }

    int engine = open_library(paths->engine, error);
    int recorder = engine < 0 ? -1 : open_library(paths->recorder, error);
    if (recorder < 0)
        return;

    g_autofree char *own = g_strdup_printf(HUSK_PRELOAD_FORMAT, engine, recorder);
    g_autofree char *preload = g_strjoin(":", own, g_getenv("LD_PRELOAD"), NULL);
    /* To the library, a budget of 0 means its default. */
    g_autofree char *settings =
        g_strdup_printf("%d %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %s", values[launch->keep],
                        MAX(launch->budget, 1), launch->last, launch->output);

    g_setenv("LD_PRELOAD", preload, true);
    g_setenv(HUSK_LAUNCH_VARIABLE, settings, true);
    g_setenv(HUSK_COMMAND_VARIABLE, paths->executable, true);
    execv(words[0], words);
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot run '%s': %s", words[0],
                g_strerror(errno));
}
