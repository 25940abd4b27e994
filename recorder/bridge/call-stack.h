/* Tells the engine where a C program is, in any process that has loaded libhusk-record. */
#pragma once

#include "engine/core/observer.h"

/* The calling thread's innermost frame that has a source line, or NULL. */
HuskPlace *husk_locate_in_c(void);

/* Whether that has been asked at all, and whether it has ever found a line. */
extern atomic_bool husk_c_was_located, husk_c_has_lines;
