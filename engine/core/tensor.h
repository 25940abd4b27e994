#pragma once

#include <husk/debug.h>
#include <husk/tensor.h>

#include "engine/core/dtype.h"
#include "engine/core/size.h"
#include "engine/core/storage.h"
#include "engine/core/thread.h"

typedef struct HuskNode HuskNode;
typedef struct HuskSubclass HuskSubclass;
typedef struct HuskView HuskView;

/* Which node of a graph a plain tensor is, while the capture of @era lasts. */
typedef struct {
    uint64_t era;
    struct HuskGraphNode *node;
} HuskMark;

struct HuskTensor {
    HuskRefs refs;
    HuskWrapper wrapper;
    HuskDType dtype;
    int ndim;
    int batch_dim;    /* in @inner; -1 unless batched */
    bool is_number;   /* stands for a Python number; never wrapped */
    bool captured;    /* a wrapper of a view of what came from outside its level */
    bool superseded;  /* a functional input whose front has gone on to another shape */
    bool unversioned; /* autograd does not notice writes through it, as with `.data` */
    uint32_t writes;  /* of a functional wrapper that is no view */
    uint32_t ragged;  /* of offsets: the number of the ragged size that they stand for, or 0 */

    /* Of a plain tensor. Without a storage it has a shape and nothing else. */
    HuskStorage *storage;
    HuskSize offset;
    HuskSubclass *subclass; /* what runs its ops in place of the kernel; its storage is fake */

    /* Of a wrapper. */
    HuskTensor *inner;
    HuskLevel *level;

    HuskNode *node;    /* what made it on the tape; NULL if it needs no gradient */
    HuskNode *resting; /* a leaf's node while it is frozen, since graphs and hooks know that one */
    HuskTensor *tangent; /* NULL stands for zero. A jvp wrapper's is one level down. */
    HuskTensor *grad;    /* what backward passes have added up */
    HuskView *view;      /* how it was taken from another tensor of its level, if it was */

    /* Of a plain tensor, once a tape has saved it: its alias without any of the last four. Of a
     * functional wrapper: a tensor without data that has the strides the user's code expects. */
    HuskTensor *twin;

    uint64_t era; /* see enclosure.h */
    HuskMark mark;

    void *front; /* its one object in the language front; not owned */
    HuskNote *notes;

    HuskSize sizes[]; /* followed by the strides, if it is plain */
};

/* What a shape rule decides about a result. */
typedef struct {
    HuskDType dtype;
    HuskSizes sizes;
} HuskShape;

/* Each of these returns a tensor in the innermost scope. */
HuskTensor *husk_tensor_empty(HuskDType dtype, HuskInts sizes);
HuskTensor *husk_tensor_without_data(HuskDType dtype, HuskInts sizes);
HuskTensor *husk_tensor_laid_out(HuskDType dtype, HuskInts sizes, const HuskSize *strides,
                                 HuskSize offset);
HuskTensor *husk_tensor_view(const HuskTensor *base, HuskInts sizes, const HuskSize *strides,
                             HuskSize offset);
HuskTensor *husk_tensor_wrap(HuskTensor *inner, HuskLevel *level, int batch_dim);
HuskTensor *husk_boolean(bool value);

/* The same elements, of the same subclass, with none of what autograd keeps on @plain. */
HuskTensor *husk_plain_alias(const HuskTensor *plain);

/* A tensor without data that has the shape and strides that the calling code sees in @tensor. */
HuskTensor *husk_layout_of(const HuskTensor *tensor);

/* Gives @tensor, which has no data and may be NULL, a fake storage. Returns it. */
HuskTensor *husk_tensor_make_fake(HuskTensor *tensor);

/* The value of a tensor that stands for a number. A symbolic one is guarded to keep it. */
double husk_number_value(const HuskTensor *number);

/* Stands in for an optional tensor that was not given, since NULL means failure. */
HuskTensor *husk_none(void);

/* Raises an error unless @tensor can be used: it is not NULL and nothing has failed. */
bool husk_tensor_check(const HuskTensor *tensor);
bool husk_tensors_check(HuskTensors tensors);

/* Raises an error unless a tensor can have @sizes. */
bool husk_sizes_check(HuskInts sizes);

bool husk_is_contiguous(const HuskTensor *plain);

/* The ring that stands for the memory: a functional wrapper's root, or the plain tensor. */
const HuskTensor *husk_memory_ring(const HuskTensor *tensor);

/* Whether two plain tensors, or two wrappers of one level, are aliases. */
bool husk_share_memory(const HuskTensor *a, const HuskTensor *b);

/* Changes with each write to @tensor or an alias. */
uint32_t husk_version(const HuskTensor *tensor);

/* Makes @field, which owns a reference, hold @tensor. */
void husk_tensor_set(HuskTensor **field, HuskTensor *tensor);

/* These see a tensor as the calling code does, without its batch axes. */
HuskSize husk_lane_offset(const HuskTensor *tensor);
void husk_lane_strides(const HuskTensor *tensor, HuskSize strides[HUSK_MAX_DIMS]);
bool husk_looks_contiguous(const HuskTensor *tensor);

static inline HuskInts husk_sizes_of(const HuskTensor *tensor)
{
    return (HuskInts){tensor->sizes, tensor->ndim};
}

/* Whether the two have one dtype and the very same sizes. This makes no guard. */
static inline bool husk_are_alike(const HuskTensor *a, const HuskTensor *b)
{
    bool alike = a->dtype == b->dtype && a->ndim == b->ndim;

    for (int i = 0; alike && i < a->ndim; i++)
        alike = a->sizes[i] == b->sizes[i];
    return alike;
}

/* A 0-d tensor accepts dimension 0, as if it had one element there. */
static inline HuskSize husk_size_at(const HuskTensor *tensor, int64_t dim)
{
    return tensor->ndim ? tensor->sizes[dim] : 1;
}

static inline HuskSize husk_numel(const HuskTensor *tensor)
{
    return husk_size_product(tensor->sizes, tensor->ndim);
}

static inline const HuskSize *husk_strides(const HuskTensor *plain)
{
    return plain->sizes + plain->ndim;
}

static inline void *husk_data(const HuskTensor *plain)
{
    return plain->storage->data + plain->offset * (HuskSize)husk_dtype_size(plain->dtype);
}

/* The plain tensor inside all the wrappers. */
static inline HuskTensor *husk_innermost(HuskTensor *tensor)
{
    while (tensor->inner)
        tensor = tensor->inner;
    return tensor;
}

/* Whether it stands for a tensor on the CPU whose values are not in its storage. */
static inline bool husk_is_fake(HuskTensor *tensor)
{
    const HuskStorage *storage = husk_innermost(tensor)->storage;

    return storage && storage->fake;
}

/* Whether it is on the meta device, where tensors have no data. */
static inline bool husk_is_meta(HuskTensor *tensor)
{
    return !tensor->is_number && !husk_innermost(tensor)->storage;
}
