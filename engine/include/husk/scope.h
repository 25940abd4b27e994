/*
 * A scope owns every tensor and list that is made while it is the thread's innermost, and releases
 * them when it closes. What is made outside any scope is released when the thread exits.
 */
#pragma once

#include <husk/types.h>

typedef struct {
    size_t start;
    bool open;
} HuskScope;

/** Declares `HuskScope *name`, which closes at the end of the enclosing block. */
#define HUSK_SCOPE(name)                                                                   \
    HuskScope name##_state __attribute__((cleanup(husk_scope_close))) = husk_scope_open(); \
    HuskScope *const name __attribute__((unused)) = &name##_state

/** Opens a scope by hand. Scopes close in the reverse order of opening. */
HUSK_API HuskScope husk_scope_open(void);

/** Releases what @scope owns. Closing it again does nothing. */
HUSK_API void husk_scope_close(HuskScope *scope);

/**
 * Closes @scope early and hands @tensor to the scope around it.
 *
 * Every other tensor made in @scope is released, unless something holds a reference to it. Use this
 * to return one result from among many temporaries.
 *
 * Returns: @tensor, valid until the enclosing scope closes. NULL if it is NULL or memory ran out.
 */
HUSK_API HuskTensor *husk_scope_keep(HuskScope *scope, HuskTensor *tensor);
