/* The dtypes whose elements husk can read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads element @index of @bytes, which need not be aligned. */
typedef double HuskRealReader(const void *bytes, int64_t index);

/* How to read the elements of one dtype. */
typedef struct {
    const char *name;       /* "float32" */
    const char *short_name; /* "f32" */
    const char *numpy;      /* "<f4"; NULL if NumPy has no such type */
    size_t size;
    enum {
        HUSK_ELEMENT_BOOL,
        HUSK_ELEMENT_INTEGER,
        HUSK_ELEMENT_UNSIGNED,
        HUSK_ELEMENT_FLOAT,
        HUSK_ELEMENT_COMPLEX,
    } category;
    /* The element as one real number. Of a complex one that is the magnitude: NaN if either part
     * is, else infinite if either part is, and else finite. */
    HuskRealReader *real;
    /* NULL for floats and complex numbers. An unsigned one is to be cast to uint64_t. */
    int64_t (*integer)(const void *bytes, int64_t index);
    HuskRealReader *parts[2]; /* of a complex number: the real, then the imaginary */
} HuskElementType;

/* Returns NULL for a dtype whose elements this version cannot read. */
const HuskElementType *husk_element_type_find(const char *name);

/* Whether it holds floats or complex numbers, which alone can be NaN or infinite. */
bool husk_element_type_is_inexact(const HuskElementType *type);
