#include "recorder/cli/launch-paths.h"

#include "recorder/cli/launch-config.h"

/* Meson leaves this file beside the executable and does not install it. So the executable holds no
 * path of the source or build tree, and an installed copy cannot reach either. */
static bool find_in_build_tree(HuskPaths *paths, const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "husk-uninstalled.ini", NULL);
    g_autoptr(GKeyFile) file = g_key_file_new();

    if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, NULL))
        return false;
    paths->package = g_key_file_get_value(file, "paths", "package", NULL);
    paths->native = g_key_file_get_value(file, "paths", "native", NULL);
    paths->viewer = g_key_file_get_value(file, "paths", "viewer", NULL);
    paths->engine = g_key_file_get_value(file, "paths", "engine", NULL);
    paths->recorder = g_key_file_get_value(file, "paths", "recorder", NULL);
    return true;
}

bool husk_paths_find(HuskPaths *paths, GError **error)
{
    paths->executable = g_file_read_link("/proc/self/exe", error);
    if (!paths->executable)
        return false;

    g_autofree char *folder = g_path_get_dirname(paths->executable);
    if (!find_in_build_tree(paths, folder)) {
        paths->package = g_canonicalize_filename(HUSK_PYTHON_DIR_FROM_BINDIR, folder);
        paths->native = g_strdup(paths->package);
        paths->viewer = g_build_filename(folder, "husk-view", NULL);
        paths->engine =
            g_build_filename(folder, HUSK_LIBDIR_FROM_BINDIR, "libhusk.so." HUSK_VERSION, NULL);
        paths->recorder = g_build_filename(folder, HUSK_LIBDIR_FROM_BINDIR,
                                           "libhusk-record.so." HUSK_VERSION, NULL);
        paths->python = HUSK_IN_WHEEL ? g_build_filename(folder, "python3", NULL) : NULL;
    }
    return true;
}

void husk_paths_clear(HuskPaths *paths)
{
    g_free(paths->executable);
    g_free(paths->package);
    g_free(paths->native);
    g_free(paths->viewer);
    g_free(paths->engine);
    g_free(paths->recorder);
    g_free(paths->python);
}
