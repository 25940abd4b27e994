#include "engine/core/write.h"

#include <string.h>

#include "engine/core/describe.h"
#include "engine/core/dispatch.h"
#include "engine/core/enclosure.h"
#include "engine/core/error.h"
#include "engine/core/level.h"
#include "engine/core/scope.h"
#include "engine/core/view.h"
#include "engine/kernels/pointwise.h"
#include "engine/kernels/walk.h"
#include "engine/ops/table.h"
#include "engine/symbolic/arguments.h"

static bool fills(const HuskCall *call)
{
    return call->op == &husk_op_fill || call->op == &husk_op_zero;
}

static int category(HuskDType dtype)
{
    return (dtype != HUSK_BOOL) + husk_is_float(dtype);
}

static bool check_result(const HuskCall *call, HuskDType dtype, HuskInts sizes)
{
    HuskTensor *self = call->in[0];

    if (!husk_sizes_eq(sizes, husk_sizes_of(self))) {
        return husk_fail_on(self, HUSK_ERROR_RUNTIME, HUSK_SHAPE_MISMATCH,
                            "%s: a result of shape %s cannot be written into %s. Use the op that "
                            "returns a new tensor",
                            husk_asked_name(call), husk_show_ints(sizes).text,
                            husk_show(self).text);
    }
    return category(dtype) <= category(self->dtype) ||
           husk_fail_on(self, HUSK_ERROR_RUNTIME, HUSK_DTYPE_MISMATCH,
                        "%s: a result of %s cannot be written into %s. Convert the target first",
                        husk_asked_name(call), husk_dtype_name(dtype), husk_show(self).text);
}

static bool check_elements_distinct(const HuskCall *call)
{
    HuskTensor *self = call->in[0];
    HuskSize strides[HUSK_MAX_DIMS];

    husk_lane_strides(self, strides);
    for (int dim = 0; dim < self->ndim && !fills(call); dim++) {
        if (strides[dim] == 0 && husk_size_is_several(self->sizes[dim]) && husk_numel(self) != 0) {
            return husk_fail_on(self, HUSK_ERROR_RUNTIME, NULL,
                                "%s: the target %s is expanded, so several of its elements are one "
                                "in memory. Write to a clone() of it",
                                husk_asked_name(call), husk_show(self).text);
        }
    }
    return true;
}

static bool may_be_saved(const HuskCall *call)
{
    for (int i = 0; i < call->n_in && !husk_thread.no_grad; i++) {
        husk_refresh(call->in[i]);
        for (const HuskTensor *ring = call->in[i]; ring; ring = ring->inner) {
            if (ring->node || ring->tangent)
                return true;
        }
    }
    return false;
}

/* They cannot if each step clears all that the smaller ones reach. */
bool husk_may_overlap(HuskInts sizes, const HuskSize *strides)
{
    if (husk_uses_wrappers()) {
        strides = husk_examples_of((HuskInts){strides, sizes.count}).items;
        sizes = husk_examples_of(sizes);
    }
    for (int i = 0; i < sizes.count && strides; i++) {
        HuskSize reach = 0;

        for (int j = 0; j < sizes.count; j++) {
            if (j != i && strides[j] <= strides[i])
                reach += (sizes.items[j] - 1) * strides[j];
        }
        if (sizes.items[i] > 1 && strides[i] <= reach)
            return true;
    }
    return false;
}

static bool overlaps_itself(const HuskTensor *tensor)
{
    HuskSize strides[HUSK_MAX_DIMS];

    husk_lane_strides(tensor, strides);
    return husk_numel(tensor) != 0 && husk_may_overlap(husk_sizes_of(tensor), strides);
}

/* Whether a derivative or functionalize has to say what became of each element. */
static bool is_followed(const HuskCall *call)
{
    for (const HuskTensor *ring = call->in[0]; ring; ring = ring->inner) {
        if (ring->tangent || ring->wrapper == HUSK_FUNCTIONAL)
            return true;
    }
    return may_be_saved(call);
}

/* A fill needs only one of the copies along an expanded axis. Other overlaps have no one answer. */
static HuskTensor *write_overlapping(const HuskCall *call)
{
    HuskTensor **in = husk_unwrap_inputs(NULL, husk_inputs(call));
    HuskCall narrowed = *call;
    HuskSize strides[HUSK_MAX_DIMS];

    if (!in || !check_elements_distinct(call))
        return NULL;
    husk_lane_strides(in[0], strides);
    for (int dim = 0; in[0] && dim < in[0]->ndim && fills(call); dim++) {
        if (strides[dim] == 0)
            in[0] = husk_narrow(in[0], dim, 0, 1);
    }
    if (!in[0])
        return NULL;
    if (overlaps_itself(in[0])) {
        return husk_fail_on(
            call->in[0], HUSK_ERROR_RUNTIME, NULL,
            "%s: elements of the target %s overlap in memory, so a transform cannot "
            "follow the write. Write to a clone() of it",
            husk_asked_name(call), husk_show_wrapped(call->in[0]).text);
    }
    narrowed.in = in;
    return husk_write(&narrowed) ? call->in[0] : NULL;
}

/* Computes the result apart and copies it in. A tape must not save the tensor that changes. */
static HuskTensor *write_by_copy(const HuskCall *call)
{
    HuskTensor *self = call->in[0];
    HuskTensor *before = may_be_saved(call) && !call->op->random ? husk_clone(self) : self;
    HuskTensor **in = HUSK_SCRATCH(HuskTensor *, call->n_in);
    HuskCall pure = *call;
    HuskTensor *result;

    if (!in || !before)
        return NULL;
    for (int i = 0; i < call->n_in; i++)
        in[i] = call->in[i] == self ? before : call->in[i];
    pure.in = in;
    pure.in_place = NULL;
    result = call->op->compose ? call->op->compose(&pure) : husk_descend(&pure);
    if (!result || !check_result(call, result->dtype, husk_sizes_of(result)))
        return NULL;
    return result == before ? self : husk_copy_(self, result);
}

static bool check_is_no_stand_in(const HuskCall *call)
{
    const HuskStorage *storage = husk_innermost(call->in[0])->storage;

    return !storage || !storage->for_a_view || !husk_thread.enclosure ||
           husk_fail_on(
               call->in[0], HUSK_ERROR_RUNTIME, HUSK_DATA_DEPENDENT,
               "%s: in a captured graph, x[i] with a tensor i is a copy, so the write would "
               "not reach x. Assign instead, as in x[i] = x[i] + y or x[i, j] = y",
               husk_asked_name(call));
}

HuskTensor *husk_write(HuskCall *call)
{
    HuskShape shape;

    if (call->in[0]->is_number)
        return husk_fail(HUSK_ERROR_TYPE, NULL, "%s: a number cannot be written to",
                         call->in_place);
    if (!husk_enclosure_check_write(call->in[0], husk_asked_name(call)))
        return NULL;
    if (!check_is_no_stand_in(call))
        return NULL;
    if (call->op->random && husk_is_meta(call->in[0]))
        return call->in[0];
    if (overlaps_itself(call->in[0]) && is_followed(call))
        return write_overlapping(call);
    if (call->op->kernel != husk_kernel_pointwise && call->op != &husk_op_copy && !fills(call))
        return write_by_copy(call);
    if (!call->op->shape(call, &shape) ||
        !check_result(call, shape.dtype, husk_ints(&shape.sizes)) || !check_elements_distinct(call))
        return NULL;
    return husk_descend(call) ? call->in[0] : NULL;
}

/* How many elements lie between the first and the last, both included. */
static HuskSize reach_of(const HuskTensor *tensor, const HuskSize *strides)
{
    HuskSize reach = 1;

    for (int dim = 0; dim < tensor->ndim; dim++)
        reach += (tensor->sizes[dim] - 1) * strides[dim];
    return husk_numel(tensor) ? reach : 0;
}

bool husk_is_dense(const HuskTensor *tensor)
{
    HuskSize strides[HUSK_MAX_DIMS];
    HuskSize covered = 1;
    uint64_t passed = 0;

    husk_lane_strides(tensor, strides);
    for (int dim = 0; dim < tensor->ndim; dim++) {
        if (husk_size_is_several(tensor->sizes[dim]) && !husk_has_dim(passed, dim) &&
            husk_size_same(strides[dim], covered)) {
            covered = husk_size_mul(covered, tensor->sizes[dim]);
            passed |= UINT64_C(1) << dim;
            dim = -1;
        }
    }
    return husk_size_same(covered, husk_numel(tensor)) || husk_numel(tensor) == 0;
}

static const char *end_of(const HuskTensor *plain)
{
    return (char *)husk_data(plain) +
           reach_of(plain, husk_strides(plain)) * (HuskSize)husk_dtype_size(plain->dtype);
}

static bool overlap(const HuskTensor *a, const HuskTensor *b)
{
    return a->storage && b->storage && (uintptr_t)husk_data(a) < (uintptr_t)end_of(b) &&
           (uintptr_t)husk_data(b) < (uintptr_t)end_of(a);
}

/* The result would be well defined here, but PyTorch refuses these. */
static bool overlap_in_part(const HuskTensor *a, const HuskTensor *b)
{
    if (!overlap(a, b) || !husk_is_dense(a) || !husk_is_dense(b))
        return false;
    return husk_data(a) != husk_data(b) || end_of(a) != end_of(b) || a->ndim != b->ndim ||
           memcmp(husk_strides(a), husk_strides(b), (size_t)a->ndim * sizeof(HuskSize)) != 0;
}

static bool check_memory(const HuskCall *call)
{
    HuskTensor *self = call->in[0];

    if (self->storage->read_only) {
        return husk_fail_on(self, HUSK_ERROR_RUNTIME, NULL, "%s: the target's memory is read-only",
                            husk_asked_name(call));
    }
    for (int i = 1; i < call->n_in; i++) {
        if (husk_is_meta(call->in[i])) {
            return husk_fail_on(call->in[i], HUSK_ERROR_NOT_IMPLEMENTED, NULL,
                                "%s: a meta tensor has no data to copy", husk_asked_name(call));
        }
        if (!fills(call) && overlap_in_part(self, call->in[i])) {
            return husk_fail_on(self, HUSK_ERROR_RUNTIME, NULL,
                                "%s: the target and an input overlap in part. clone() the input",
                                husk_asked_name(call));
        }
    }
    return check_elements_distinct(call);
}

void husk_count_write(const HuskTensor *plain)
{
    if (plain->storage) {
        plain->storage->generation++;
        plain->storage->version += !plain->unversioned;
    }
}

/* The target then has no values either, so it must be the traced function's own. */
static HuskTensor *write_fake(const HuskCall *call)
{
    HuskTensor *self = call->in[0];

    if (!self->storage->fake && !husk_is_faking()) {
        return husk_fail_on(self, HUSK_ERROR_RUNTIME, HUSK_ESCAPED_TENSOR,
                            "%s: the source was only traced, and has no values to write",
                            husk_asked_name(call));
    }
    self->storage->fake = true;
    self->storage->constant = false;
    husk_count_write(self);
    return self;
}

HuskTensor *husk_write_memory(const HuskCall *call)
{
    HuskTensor *self = call->in[0];
    HuskCall pure = *call;
    HuskTensor *result;

    if (!self->storage)
        return self;
    if (husk_is_faked(call))
        return write_fake(call);
    if (!check_memory(call))
        return NULL;
    pure.in_place = NULL;
    if ((call->op == &husk_op_copy || call->op == &husk_op_fill) && !overlap(self, call->in[1]))
        result = call->in[1];
    else
        result = husk_compute(&pure);
    if (!result)
        return NULL;
    husk_copy_into(self, result);
    husk_count_write(self);
    return self;
}
