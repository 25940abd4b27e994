/* Copies definitions out of the stored source, with the imports, constants and other definitions of
 * their file that they name. This is the only text of a trace that becomes code. */
#pragma once

#include "recorder/export/repro/script.h"

/* Returns the Python for all that the needed statements borrow, and adds the names that it binds to
 * @names. If one does not stand alone, the script gets a problem. */
const char *husk_borrow_definitions(HuskScript *script, GHashTable *names);
