#include "recorder/read/save.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

bool husk_save_failed(const char *path, int cause, GError **error)
{
    g_set_error(error, G_IO_ERROR, g_io_error_from_errno(cause), "cannot write %s: %s", path,
                g_strerror(cause));
    return false;
}

bool husk_save_would_replace(const char *path, const char *precious)
{
    GStatBuf a;
    GStatBuf b;

    return g_stat(path, &a) == 0 && g_stat(precious, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static bool pour(const char *draft, const char *path, GError **error)
{
    g_autoptr(GFile) from = g_file_new_for_path(draft);
    g_autoptr(GFile) to = g_file_new_for_path(path);
    g_autoptr(GFileInputStream) input = g_file_read(from, NULL, error);
    g_autoptr(GFileOutputStream) output =
        input ? g_file_append_to(to, G_FILE_CREATE_NONE, NULL, error) : NULL;

    return output && g_output_stream_splice(G_OUTPUT_STREAM(output), G_INPUT_STREAM(input),
                                            G_OUTPUT_STREAM_SPLICE_CLOSE_TARGET, NULL, error) >= 0;
}

bool husk_save(const char *path, HuskSaveFill fill, const void *data, GError **error)
{
    GStatBuf old;
    bool exists = g_stat(path, &old) == 0;
    bool is_stream = exists && !S_ISREG(old.st_mode);

    if (exists && S_ISDIR(old.st_mode))
        return husk_save_failed(path, EISDIR, error);
    if (exists && g_access(path, W_OK) != 0)
        return husk_save_failed(path, errno, error);

    /* A link stays a link, and the file behind it is replaced. */
    g_autofree char *resolved = realpath(path, NULL);
    const char *target = resolved ? resolved : path;
    g_autofree char *folder = is_stream ? g_strdup(g_get_tmp_dir()) : g_path_get_dirname(target);
    g_autofree char *draft = g_build_filename(folder, ".husk-XXXXXX", NULL);
    int mode = is_stream ? 0600 : exists ? (int)(old.st_mode & ACCESSPERMS) : 0666;
    int descriptor = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, mode);

    if (descriptor < 0)
        return husk_save_failed(path, errno, error);

    bool saved = fill(draft, data, error);
    if (saved && is_stream)
        saved = pour(draft, path, error);
    else if (saved && (g_fsync(descriptor) != 0 || g_rename(draft, target) != 0))
        saved = husk_save_failed(path, errno, error);
    if (!saved || is_stream)
        g_unlink(draft);
    close(descriptor);
    return saved;
}
