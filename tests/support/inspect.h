/* Looking at a file without husk's reader. The strings that these return are never freed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* What stock `sqlite3` would print, with rows joined by "; " and NULL spelled out: "1|NULL; 2|1".
 * A failure gives "error: " and its cause. */
const char *inspect_sql(const char *path, const char *sql);

/* The whole of a text file, or "" if it cannot be read. */
const char *inspect_text(const char *path);

/* Whether the @size bytes at @needle are anywhere in the file. */
bool inspect_holds(const char *path, const void *needle, size_t size);

/* The names in a folder, hidden ones too, sorted and joined by spaces. */
const char *inspect_folder(const char *path);
