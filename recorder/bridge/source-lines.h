/* Turns an address in this process into places in the source, by the DWARF in its file. */
#pragma once

#include "engine/core/observer.h"

/*
 * Returns the place of the instruction at @address, called from @caller; there is a place more for
 * each function that was inlined on the way. Returns @caller itself for code of husk or of the C
 * library, for code without debugging information, and if memory ran out.
 *
 * One thread at a time may call this. What it returns is never freed.
 */
HuskPlace *husk_place_of_address(const void *address, HuskPlace *caller);
