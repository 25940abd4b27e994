/* Saving a file whole or not at all. */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>

/* Writes the contents into @draft, an empty regular file. */
typedef bool (*HuskSaveFill)(const char *draft, const void *data, GError **error);

/* Has @fill write a draft, and puts that in place of @path. A device or a pipe gets a copy. */
bool husk_save(const char *path, HuskSaveFill fill, const void *data, GError **error);

/* Whether @path is the file @precious, by whatever name. */
bool husk_save_would_replace(const char *path, const char *precious);

/* Sets @error to say that @path cannot be written, for the errno @cause. Returns false. */
bool husk_save_failed(const char *path, int cause, GError **error);
