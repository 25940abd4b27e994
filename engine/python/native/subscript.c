/* tensor[key], read or assigned to. Integers, slices and None make views; what is left is indexing
 * by tensors. */
#include "engine/core/enclosure.h"
#include "engine/core/inspect.h"
#include "engine/ops/table.h"
#include "engine/python/native/native.h"

/* A key being applied, item by item. */
typedef struct {
    HuskTensor *view;
    int dim;              /* the axis of @view that the next item applies to */
    HuskTensor **pending; /* room for the op's leading inputs, then an entry for each axis so far */
    int n_pending;
    int n_used;            /* up to the last entry that is a tensor */
    bool has_index_tensor; /* one that does not merely stand for an integer */
    bool reads;
} Subscript;

enum {
    N_LEADING = 2
};

static bool is_list(PyObject *item)
{
    return PySequence_Check(item) && !PyUnicode_Check(item);
}

/* A list or an array becomes a tensor. */
static PyObject *normalise_item(PyObject *item)
{
    return is_list(item) ? husk_py_call_front("torch._data", "index_tensor", "(O)", item)
                         : Py_NewRef(item);
}

static int axes_taken(PyObject *item)
{
    const HuskTensor *tensor = husk_py_tensor(item);

    if (item == Py_None || item == Py_Ellipsis || PyBool_Check(item))
        return 0;
    return tensor && tensor->dtype == HUSK_BOOL ? tensor->ndim : 1;
}

static void pass_axes(Subscript *subscript, int count)
{
    subscript->dim += count;
    while (count-- > 0)
        subscript->pending[subscript->n_pending++] = husk_none();
}

/* Python's own way would turn a symbolic bound into its value. */
static bool unpack_bound(PyObject *slice, const char *name, Py_ssize_t *bound)
{
    HUSK_PY_OWNED *object = PyObject_GetAttrString(slice, name);
    int64_t value;

    if (!object || object == Py_None)
        return object != NULL;
    if (!PyLong_Check(object) && husk_py_integer(object, &value))
        *bound = value;
    else if (!husk_thread.failed && !PyErr_Occurred())
        *bound = PyNumber_AsSsize_t(object, NULL);
    return !husk_thread.failed && !PyErr_Occurred();
}

static bool apply_slice(Subscript *subscript, PyObject *slice)
{
    Py_ssize_t start = 0, end = PY_SSIZE_T_MAX, step = 1;

    if (husk_uses_wrappers() || husk_thread.enclosure
            ? !unpack_bound(slice, "start", &start) || !unpack_bound(slice, "stop", &end) ||
                  !unpack_bound(slice, "step", &step)
            : PySlice_Unpack(slice, &start, &end, &step) < 0)
        return false;
    if (start != 0 || end != PY_SSIZE_T_MAX || step != 1)
        subscript->view = husk_slice(subscript->view, subscript->dim, start, end, step);
    pass_axes(subscript, 1);
    return true;
}

static void apply_tensor(Subscript *subscript, HuskTensor *index, int n_axes)
{
    /* A lone truth value indexes a new axis of one element. */
    if (n_axes == 0) {
        subscript->view = husk_unsqueeze(subscript->view, subscript->dim);
        index = husk_unsqueeze(index, 0);
    }
    subscript->dim += n_axes ? n_axes : 1;
    subscript->pending[subscript->n_pending++] = index;
    subscript->n_used = subscript->n_pending;
}

static bool is_integer(const HuskTensor *index)
{
    return index->ndim == 0 && (index->dtype == HUSK_INT64 || index->dtype == HUSK_INT32);
}

/* A 0-d index acts as a Python integer, unless each lane or each run of a graph has its own. */
static bool is_open_integer(HuskTensor *index)
{
    return is_integer(index) && !husk_has_fixed_values(index);
}

static HuskTensor *wrapped(const Subscript *subscript, HuskTensor *index)
{
    HuskSize size = subscript->view->sizes[subscript->dim];

    return husk_check_index(index, husk_integer(husk_size_sub(0, size)), husk_integer(size));
}

static bool apply_item(Subscript *subscript, PyObject *item, int *n_unnamed)
{
    HuskTensor *tensor = husk_py_tensor(item);
    int64_t index;

    if (tensor && is_open_integer(tensor) && subscript->reads) {
        HuskTensor *slices =
            husk_index_select(subscript->view, subscript->dim, wrapped(subscript, tensor));

        subscript->view = husk_squeeze(slices, HUSK_INTS(subscript->dim));
        if (subscript->view && husk_current_capture() && husk_innermost(tensor)->ndim == 0 &&
            !husk_is_meta(subscript->view))
            husk_innermost(subscript->view)->storage->for_a_view = true;
    } else if (tensor && (!is_integer(tensor) || is_open_integer(tensor))) {
        subscript->has_index_tensor |= !is_integer(tensor);
        apply_tensor(subscript, husk_scope_adopt(husk_tensor_ref(tensor)), axes_taken(item));
    } else if (PyBool_Check(item)) {
        apply_tensor(subscript, husk_tensor_new(HUSK_BOOL, HUSK_NO_INTS, &(bool){item == Py_True}),
                     0);
    } else if (item == Py_None) {
        subscript->view = husk_unsqueeze(subscript->view, subscript->dim);
        pass_axes(subscript, 1);
    } else if (item == Py_Ellipsis) {
        pass_axes(subscript, *n_unnamed);
        *n_unnamed = 0;
    } else if (PySlice_Check(item)) {
        return apply_slice(subscript, item);
    } else if (husk_py_integer(item, &index)) {
        subscript->view = husk_select(subscript->view, subscript->dim, index);
    } else if (PyErr_Occurred()) {
        return false;
    } else {
        return husk_fail(PyUnicode_Check(item) ? HUSK_ERROR_TYPE : HUSK_ERROR_INDEX, HUSK_BAD_INDEX,
                         "an index must be an integer, a slice, None, ..., a list or a tensor of "
                         "integers or bools");
    }
    return true;
}

static bool apply_items(Subscript *subscript, PyObject *items)
{
    Py_ssize_t count = PyList_Size(items);
    HuskTensor *tensor = subscript->view;
    int n_unnamed = tensor->ndim;

    for (Py_ssize_t i = 0; i < count; i++)
        n_unnamed -= axes_taken(PyList_GetItem(items, i));
    if (n_unnamed < 0) {
        return husk_fail_on(tensor, HUSK_ERROR_INDEX, HUSK_BAD_INDEX,
                            "too many indices for a tensor of %d dimensions", tensor->ndim);
    }
    subscript->pending = HUSK_SCRATCH(HuskTensor *, N_LEADING + count + tensor->ndim);
    subscript->n_pending = N_LEADING;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (husk_thread.failed || !apply_item(subscript, PyList_GetItem(items, i), &n_unnamed))
            return false;
    }
    return !husk_thread.failed;
}

/* As in PyTorch, a short list that holds more than numbers stands for a tuple. */
static bool is_tuple_in_effect(PyObject *key)
{
    Py_ssize_t count = PyList_Check(key) ? PyList_Size(key) : 0;

    for (Py_ssize_t i = 0; i < count && count < 32; i++) {
        PyObject *item = PyList_GetItem(key, i);

        if (husk_py_tensor(item) || is_list(item) || PySlice_Check(item) || item == Py_Ellipsis ||
            item == Py_None)
            return true;
    }
    return PyTuple_Check(key);
}

static bool apply_key(Subscript *subscript, PyObject *key)
{
    HUSK_PY_OWNED *items =
        is_tuple_in_effect(key) ? PySequence_List(key) : Py_BuildValue("[O]", key);

    for (Py_ssize_t i = 0; items && i < PyList_Size(items); i++) {
        PyObject *item = normalise_item(PyList_GetItem(items, i));

        if (!item || PyList_SetItem(items, i, item) < 0)
            return false;
    }
    return items && apply_items(subscript, items);
}

PyObject *husk_py_subscript(PyObject *self, PyObject *key)
{
    HUSK_SCOPE(scope);
    HuskTensor *tensor = husk_py_tensor(self);
    Subscript subscript = {.view = tensor, .reads = true};

    if (!apply_key(&subscript, key))
        return husk_py_raise();
    if (subscript.n_used == 0)
        return husk_py_from_tensor(subscript.view == tensor ? husk_alias(tensor) : subscript.view);
    subscript.pending[1] = subscript.view;
    return husk_py_from_tensor(husk_call(
        &husk_op_index, (HuskTensors){subscript.pending + 1, subscript.n_used - 1}, NULL));
}

static HuskTensor *assign(Subscript *subscript, HuskTensor *value)
{
    HuskTensor *view = subscript->view;

    if (subscript->n_used > 0) {
        subscript->pending[0] = view;
        if (!value->is_number && !subscript->has_index_tensor)
            value = husk_to(value, view->dtype);
        subscript->pending[1] =
            value && value->is_number ? husk_full(HUSK_NO_INTS, value, view->dtype) : value;
        return husk_call_in_place(&husk_op_index_put,
                                  (HuskTensors){subscript->pending, subscript->n_used},
                                  &(HuskArg){.flag = false});
    }
    while (value && value->ndim > view->ndim && value->sizes[0] == 1)
        value = husk_squeeze(value, HUSK_INTS(0));
    return value && value->ndim == 0 && view->ndim > 0 ? husk_fill_(view, value)
                                                       : husk_copy_(view, value);
}

int husk_py_assign(PyObject *self, PyObject *key, PyObject *object)
{
    HUSK_SCOPE(scope);
    Subscript subscript = {.view = husk_py_tensor(self)};
    HuskTensor *value = object ? husk_py_operand(object) : NULL;

    if (!value && !husk_thread.failed && !PyErr_Occurred())
        PyErr_SetString(PyExc_TypeError,
                        "only a tensor or a number can be assigned to part of a tensor");
    if (value && apply_key(&subscript, key) && assign(&subscript, value))
        return 0;
    husk_py_raise();
    return -1;
}
