/* Where the parts that `husk` hands over to are. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *executable;
    char *package;  /* the folder that holds the Python package `husk` */
    char *native;   /* the folder that holds its extension module */
    char *viewer;   /* husk-view, which a build without GTK lacks */
    char *engine;   /* libhusk */
    char *recorder; /* libhusk-record */
    char *python;   /* that of the environment which a wheel is installed in, or NULL */
} HuskPaths;

/* Finds them from the running executable, so an installation may be moved. */
bool husk_paths_find(HuskPaths *paths, GError **error);

void husk_paths_clear(HuskPaths *paths);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HuskPaths, husk_paths_clear)
