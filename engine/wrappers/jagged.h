/*
 * A jagged tensor: a batch of rows of different lengths, packed along one axis of its values, with
 * offsets that say where each starts.
 *
 * It is a subclass that is always outermost. Its ops are ordinary ops on its values, so autograd
 * and every transform work on those. In its shape, one ragged size stands for all the lengths.
 */
#pragma once

#include "engine/wrappers/subclass.h"

#define HUSK_NO_LENGTH (-1)

/* What the tensors that are computed from one jagged tensor share. */
typedef struct {
    HuskRefs refs;
    HuskSize size;       /* the ragged one */
    HuskSize lengths[2]; /* the shortest and the longest, or HUSK_NO_LENGTH */
    bool is_stale;       /* those are another example's, and must be read again */
    HuskPlace *place;    /* where it was put together */
} HuskJaggedRows;

typedef struct {
    HuskJaggedRows *rows;
    int dim; /* the ragged one. The rows are packed along the axis before it in the values. */
} HuskJagged;

/* NULL if @tensor is not jagged. */
const HuskJagged *husk_jagged(const HuskTensor *tensor);

HuskTensor *husk_jagged_values(const HuskTensor *jagged);
HuskTensor *husk_jagged_offsets(const HuskTensor *jagged);

/* @lengths may say how long the shortest and the longest row are. */
HuskTensor *husk_jagged_new(HuskTensor *values, HuskTensor *offsets, int dim,
                            const HuskSize lengths[2]);

/* The rows of @like, with other @values that are packed for the ragged dimension @dim. */
HuskTensor *husk_jagged_with(const HuskTensor *like, HuskTensor *values, int dim);

/* Makes @copy stand for the same ragged size as @offsets, if that could be a tensor of offsets. */
void husk_share_ragged_size(HuskTensor *offsets, HuskTensor *copy);

/* The first of @sizes that is ragged, or 0. */
HuskSize husk_ragged_size_in(HuskInts sizes);

/* Raises, naming the lines that made them, unless two jagged tensors have one ragged size. */
bool husk_jagged_check_same_rows(HuskTensor *a, HuskTensor *b, const char *who);

/* ---- jagged-rows.c: rows as tensors, computed by ops so that no offset is read ---- */

/* The length of the shortest row, or of the longest. It is read once, and kept. */
HuskSize husk_jagged_length(const HuskTensor *jagged, bool longest);

/* A length that no row exceeds, and that can be had without values. */
HuskSize husk_jagged_room(const HuskTensor *jagged);

/* int64 [batch] */
HuskTensor *husk_jagged_lengths(const HuskTensor *jagged);

/* For each packed position, its row and its place in that. Before the first row that is row -1, and
 * after the last, one more than that. */
HuskTensor *husk_jagged_row_numbers(const HuskTensor *jagged);
HuskTensor *husk_jagged_places(const HuskTensor *jagged, HuskTensor *row_numbers);

/* For each packed position, the slice of @dense along axis 0 that belongs to its row. */
HuskTensor *husk_jagged_spread(const HuskTensor *jagged, HuskTensor *dense);

/* The sum of each row: dense, with the batch first and without the ragged dimension. */
HuskTensor *husk_jagged_row_sums(const HuskTensor *jagged);

/* A dense tensor whose ragged dimension has the size @length. Longer rows are cut off. */
HuskTensor *husk_jagged_pad(const HuskTensor *jagged, HuskTensor *padding, HuskSize length);

/* The reverse: the rows of @like, taken along the axis @dim of @dense. */
HuskTensor *husk_jagged_unpad(const HuskTensor *like, HuskTensor *dense, int dim);

/* As to_padded_tensor. @sizes, unless it is empty, is the shape of the result. */
HuskTensor *husk_jagged_to_padded(const HuskTensor *jagged, HuskTensor *padding, HuskInts sizes);

/* The values of the rows from @first up to @end. This reads two offsets. */
HuskTensor *husk_jagged_values_between(const HuskTensor *jagged, HuskSize first, HuskSize end);

/* ---- jagged-rules.c ---- */

bool husk_jagged_takes(const HuskCall *call);
HuskTensor *husk_jagged_dispatch(HuskCall *call);

/* ---- jagged-attention.c ---- */

HuskTensor *husk_jagged_attend(const HuskCall *call);
