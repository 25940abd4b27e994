#include "engine/core/tensor.h"

#include <string.h>

#include "engine/core/describe.h"
#include "engine/core/error.h"
#include "engine/core/level.h"
#include "engine/core/memory.h"
#include "engine/core/node.h"
#include "engine/core/scope.h"
#include "engine/core/view.h"
#include "engine/symbolic/guards.h"
#include "engine/wrappers/fake.h"
#include "engine/wrappers/subclass.h"

/* Far more than any machine has, and small enough that no count of bytes overflows. */
#define MAX_ELEMENTS (INT64_C(1) << 58)

static size_t block_size(HuskWrapper wrapper, int ndim)
{
    return sizeof(HuskTensor) + (wrapper == HUSK_PLAIN ? 2 : 1) * (size_t)ndim * sizeof(HuskSize);
}

/* Copying this takes a few vector moves, where an initialiser becomes a slow string instruction.
 * That holds only while the compiler cannot take it for a constant. */
HuskTensor husk_blank_tensor = {.refs = 1, .batch_dim = -1};

atomic_bool husk_wrappers_in_use;

static HuskTensor *allocate(HuskWrapper wrapper, HuskDType dtype, int ndim)
{
    HuskTensor *tensor = husk_alloc(block_size(wrapper, ndim));

    if (tensor) {
        memcpy(tensor, &husk_blank_tensor, sizeof *tensor);
        tensor->wrapper = wrapper;
        tensor->dtype = dtype;
        tensor->ndim = ndim;
        tensor->era = husk_thread.era;
    }
    return husk_scope_adopt(tensor);
}

bool husk_sizes_check(HuskInts sizes)
{
    HuskSize extent = 1;

    if (sizes.count > HUSK_MAX_DIMS) {
        return husk_fail_shape("a tensor has at most %d dimensions, batch axes included, not %d",
                               HUSK_MAX_DIMS, sizes.count);
    }
    for (int i = 0; i < sizes.count; i++) {
        if (sizes.items[i] > 0 && __builtin_mul_overflow(extent, sizes.items[i], &extent))
            extent = INT64_MAX;
        if (sizes.items[i] < 0 && !husk_size_fits(0, sizes.items[i]))
            return husk_fail_shape("the shape %s has a negative size", husk_show_ints(sizes).text);
    }
    if (extent > MAX_ELEMENTS)
        return husk_fail_shape("the shape %s has too many elements", husk_show_ints(sizes).text);
    return true;
}

/* Its strides are still to be set. */
static HuskTensor *new_plain(HuskDType dtype, HuskInts sizes)
{
    if ((unsigned)dtype >= HUSK_N_DTYPES)
        return husk_fail(HUSK_ERROR_TYPE, NULL, "%d is not a dtype", (int)dtype);
    return husk_sizes_check(sizes) ? allocate(HUSK_PLAIN, dtype, sizes.count) : NULL;
}

HuskTensor *husk_tensor_without_data(HuskDType dtype, HuskInts sizes)
{
    HuskTensor *tensor = new_plain(dtype, sizes);
    HuskSize stride = 1;

    for (int i = sizes.count - 1; tensor && i >= 0; i--) {
        tensor->sizes[i] = sizes.items[i];
        tensor->sizes[sizes.count + i] = stride;
        if (i > 0)
            stride = husk_size_mul(stride, husk_size_or_one(sizes.items[i]));
    }
    return tensor;
}

HuskTensor *husk_tensor_empty(HuskDType dtype, HuskInts sizes)
{
    HuskTensor *tensor = new_plain(dtype, sizes);
    HuskSize stride = 1;
    bool is_empty = false;

    if (!tensor)
        return NULL;
    for (int i = sizes.count - 1; i >= 0; i--) {
        HuskSize size = husk_size_fix(sizes.items[i]);

        tensor->sizes[i] = size;
        tensor->sizes[sizes.count + i] = stride;
        stride *= husk_size_or_one(size);
        is_empty |= size == 0;
    }
    tensor->storage = husk_storage_new(is_empty ? 0 : (size_t)stride * husk_dtype_size(dtype));
    return tensor->storage ? tensor : NULL;
}

HuskTensor *husk_tensor_make_fake(HuskTensor *tensor)
{
    if (tensor)
        tensor->storage = husk_storage_new(0);
    if (!tensor || !tensor->storage)
        return NULL;
    husk_fake_claim(tensor->storage);
    return tensor;
}

HuskTensor *husk_tensor_laid_out(HuskDType dtype, HuskInts sizes, const HuskSize *strides,
                                 HuskSize offset)
{
    HuskTensor *tensor = new_plain(dtype, sizes);

    if (!tensor)
        return NULL;
    for (int i = 0; i < sizes.count; i++) {
        tensor->sizes[i] = sizes.items[i];
        tensor->sizes[sizes.count + i] = strides[i];
    }
    tensor->offset = offset;
    return tensor;
}

HuskTensor *husk_tensor_view(const HuskTensor *base, HuskInts sizes, const HuskSize *strides,
                             HuskSize offset)
{
    HuskTensor *view = husk_tensor_laid_out(base->dtype, sizes, strides, offset);

    if (!view)
        return NULL;
    view->storage = husk_storage_ref(base->storage);
    view->unversioned = base->unversioned;
    return view;
}

HuskTensor *husk_plain_alias(const HuskTensor *plain)
{
    HuskTensor *alias =
        husk_tensor_view(plain, husk_sizes_of(plain), husk_strides(plain), plain->offset);

    if (alias && plain->subclass)
        alias->subclass = husk_subclass_ref(plain->subclass);
    return alias;
}

HuskTensor *husk_layout_of(const HuskTensor *tensor)
{
    HuskSize strides[HUSK_MAX_DIMS];

    husk_lane_strides(tensor, strides);
    return husk_tensor_laid_out(tensor->dtype, husk_sizes_of(tensor), strides,
                                husk_lane_offset(tensor));
}

HuskTensor *husk_tensor_wrap(HuskTensor *inner, HuskLevel *level, int batch_dim)
{
    HuskTensor *tensor;

    if (!inner)
        return NULL;
    tensor = allocate(level->interpreter->wrapper, inner->dtype, inner->ndim - (batch_dim >= 0));
    if (!tensor)
        return NULL;
    for (int from = 0, to = 0; from < inner->ndim; from++) {
        if (from != batch_dim)
            tensor->sizes[to++] = inner->sizes[from];
    }
    tensor->inner = husk_tensor_ref(inner);
    tensor->level = husk_level_ref(level);
    tensor->batch_dim = batch_dim;
    if (tensor->wrapper != HUSK_FUNCTIONAL)
        return tensor;
    tensor->twin = husk_tensor_ref(husk_layout_of(inner));
    return tensor->twin ? tensor : NULL;
}

HuskTensor *husk_tensor_new(HuskDType dtype, HuskInts shape, const void *elements)
{
    HuskTensor *tensor = husk_tensor_empty(dtype, shape);

    if (!tensor || tensor->storage->bytes == 0)
        return tensor;
    if (!elements)
        return husk_fail(HUSK_ERROR_VALUE, NULL, "NULL was given where elements are needed");
    memcpy(tensor->storage->data, elements, tensor->storage->bytes);
    return tensor;
}

HuskTensor *husk_tensor_borrow(HuskDType dtype, HuskInts shape, const int64_t *strides,
                               void *elements, void (*release)(void *owner), void *owner)
{
    HuskTensor *tensor = husk_tensor_without_data(dtype, shape);
    HuskSize reach = tensor && husk_numel(tensor) ? 1 : 0;

    for (int dim = 0; tensor && reach && dim < shape.count; dim++) {
        tensor->sizes[shape.count + dim] = strides[dim];
        if (strides[dim] < 0)
            tensor = husk_fail(HUSK_ERROR_VALUE, NULL,
                               "a tensor cannot have negative strides. Pass a copy");
        else
            reach = husk_size_add(reach, husk_size_mul(shape.items[dim] - 1, strides[dim]));
    }
    if (!tensor) {
        release(owner);
        return NULL;
    }
    tensor->storage =
        husk_storage_borrow(elements, (size_t)reach * husk_dtype_size(dtype), release, owner);
    return tensor->storage ? tensor : NULL;
}

HuskTensor *husk_scalar(double value)
{
    return husk_tensor_new(HUSK_FLOAT64, HUSK_NO_INTS, &value);
}

static HuskTensor *new_number(HuskDType dtype, const void *value)
{
    HuskTensor *number = husk_tensor_new(dtype, HUSK_NO_INTS, value);

    if (number)
        number->is_number = true;
    return number;
}

HuskTensor *husk_number(double value)
{
    return new_number(HUSK_FLOAT64, &value);
}

HuskTensor *husk_integer(int64_t value)
{
    return husk_is_symbolic(value) ? husk_number_of_size(value, HUSK_INT64)
                                   : new_number(HUSK_INT64, &value);
}

HuskTensor *husk_boolean(bool value)
{
    return new_number(HUSK_BOOL, &value);
}

double husk_number_value(const HuskTensor *number)
{
    const void *value = husk_data(number);

    if (number->storage->fake) {
        HuskKnown known = husk_specialize(husk_number_symbol(number));

        return known.dtype == HUSK_FLOAT64 ? known.real : (double)known.integer;
    }
    if (number->dtype == HUSK_BOOL)
        return *(const bool *)value;
    return number->dtype == HUSK_INT64 ? (double)*(const int64_t *)value : *(const double *)value;
}

HuskTensor *husk_none(void)
{
    static HuskTensor none = {.refs = 1, .batch_dim = -1, .is_number = true};

    return &none;
}

HuskTensor *husk_tensor_ref(HuskTensor *tensor)
{
    if (tensor)
        husk_refs_add(&tensor->refs);
    return tensor;
}

/* Views of views are as many as the program makes, so that chain is freed by the loop. */
void husk_tensor_unref(HuskTensor *tensor)
{
    while (tensor && husk_refs_drop(&tensor->refs)) {
        HuskTensor *parent = tensor->view ? husk_view_free(tensor->view) : NULL;

        if (tensor->node)
            husk_node_set(tensor, NULL);
        if (tensor->resting)
            husk_node_unref(tensor->resting);
        if (tensor->subclass)
            husk_subclass_unref(tensor->subclass);
        if (tensor->inner) {
            husk_level_unref(tensor->level);
            husk_tensor_unref(tensor->inner);
        } else {
            husk_storage_unref(tensor->storage);
        }
        if (tensor->tangent || tensor->grad || tensor->twin) {
            husk_tensor_unref(tensor->tangent);
            husk_tensor_unref(tensor->grad);
            husk_tensor_unref(tensor->twin);
        }
        husk_notes_free(tensor->notes);
        husk_free(tensor, block_size(tensor->wrapper, tensor->ndim));
        tensor = parent;
    }
}

void husk_tensor_set(HuskTensor **field, HuskTensor *tensor)
{
    HuskTensor *earlier = *field;

    *field = husk_tensor_ref(tensor);
    husk_tensor_unref(earlier);
}

const HuskTensor *husk_memory_ring(const HuskTensor *tensor)
{
    while (tensor->inner && tensor->wrapper != HUSK_FUNCTIONAL)
        tensor = tensor->inner;
    return tensor->inner && tensor->view ? tensor->view->root : tensor;
}

bool husk_share_memory(const HuskTensor *a, const HuskTensor *b)
{
    a = husk_memory_ring(a);
    b = husk_memory_ring(b);
    return a == b || (a->storage && a->storage == b->storage);
}

uint32_t husk_version(const HuskTensor *tensor)
{
    tensor = husk_memory_ring(tensor);
    return tensor->storage ? tensor->storage->version : tensor->writes;
}

bool husk_tensor_check(const HuskTensor *tensor)
{
    if (!tensor)
        return husk_fail(HUSK_ERROR_VALUE, NULL, "NULL was given where a tensor is needed");
    return !husk_thread.failed;
}

bool husk_tensors_check(HuskTensors tensors)
{
    for (int i = 0; i < tensors.count; i++) {
        if (!husk_tensor_check(tensors.items[i]))
            return false;
    }
    return !husk_thread.failed;
}

static bool is_row_major(const HuskTensor *tensor, const HuskSize *strides)
{
    HuskSize expected = 1;

    for (int i = tensor->ndim - 1; i >= 0; i--) {
        if (tensor->sizes[i] != 1 && !husk_size_same(strides[i], expected))
            return husk_numel(tensor) == 0;
        if (i > 0)
            expected = husk_size_mul(expected, tensor->sizes[i]);
    }
    return true;
}

bool husk_is_contiguous(const HuskTensor *plain)
{
    return is_row_major(plain, husk_strides(plain));
}

static const HuskTensor *next_layout(const HuskTensor *wrapper)
{
    return wrapper->wrapper == HUSK_FUNCTIONAL ? wrapper->twin : wrapper->inner;
}

HuskSize husk_lane_offset(const HuskTensor *tensor)
{
    return tensor->inner ? husk_lane_offset(next_layout(tensor)) : tensor->offset;
}

void husk_lane_strides(const HuskTensor *tensor, HuskSize strides[HUSK_MAX_DIMS])
{
    int dim = tensor->batch_dim;

    if (!tensor->inner) {
        memcpy(strides, husk_strides(tensor), (size_t)tensor->ndim * sizeof *strides);
        return;
    }
    husk_lane_strides(next_layout(tensor), strides);
    if (dim >= 0)
        memmove(strides + dim, strides + dim + 1, (size_t)(tensor->ndim - dim) * sizeof *strides);
}

bool husk_looks_contiguous(const HuskTensor *tensor)
{
    HuskSize strides[HUSK_MAX_DIMS];

    husk_lane_strides(tensor, strides);
    return is_row_major(tensor, strides);
}

HuskDType husk_tensor_dtype(const HuskTensor *tensor)
{
    return tensor->dtype;
}

HuskInts husk_tensor_shape(const HuskTensor *tensor)
{
    return husk_sizes_of(tensor);
}
