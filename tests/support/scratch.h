/* Files that last for one test. */
#pragma once

#include <stdint.h>

/* Returns the path of @name in this process's own temporary folder, valid
 * until scratch_remove(). */
const char *scratch_path(const char *name);

/* Removes that folder with all in it. Make it the `.fini` of a suite. */
void scratch_remove(void);

/* Runs @sql on the database @path, with a plain connection that may write. Returns the first column
 * of the last row that came, or 0. Aborts on failure. */
int64_t scratch_sql(const char *path, const char *sql);
