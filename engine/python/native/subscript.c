/* tensor[key]. Integers, slices and None make views; what is left is indexing by tensors. */
#include "engine/ops/table.h"
#include "engine/python/native/native.h"

/* A key being applied, item by item. */
typedef struct {
    HuskTensor *view;
    int dim; /* the axis of @view that the next item applies to */
    HuskTensor *
        *pending; /* the inputs of the op index: @view, then an entry for each axis so far */
    int n_pending;
    int n_used; /* up to the last entry that is a tensor */
} Subscript;

static bool is_list(PyObject *item)
{
    return PySequence_Check(item) && !PyUnicode_Check(item);
}

/* A list or an array becomes a tensor. */
static PyObject *normalise_item(PyObject *item)
{
    if (!is_list(item))
        return Py_NewRef(item);

    HUSK_PY_OWNED *module = PyImport_ImportModule("torch._data");
    return module ? PyObject_CallMethod(module, "index_tensor", "(O)", item) : NULL;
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

static bool apply_slice(Subscript *subscript, PyObject *slice)
{
    Py_ssize_t start, end, step;

    if (PySlice_Unpack(slice, &start, &end, &step) < 0)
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

static bool apply_item(Subscript *subscript, PyObject *item, int *n_unnamed)
{
    HuskTensor *tensor = husk_py_tensor(item);
    int64_t index;

    if (tensor) {
        apply_tensor(subscript, tensor, axes_taken(item));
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
    } else {
        return husk_fail(PyUnicode_Check(item) ? HUSK_ERROR_TYPE : HUSK_ERROR_INDEX, HUSK_BAD_INDEX,
                         "an index must be an integer, a slice, None, ..., a list or a tensor of "
                         "integers or bools");
    }
    return true;
}

static HuskTensor *apply_items(HuskTensor *tensor, PyObject *items)
{
    Py_ssize_t count = PyList_Size(items);
    Subscript subscript = {.view = tensor, .n_pending = 1};
    int n_unnamed = tensor->ndim;

    for (Py_ssize_t i = 0; i < count; i++)
        n_unnamed -= axes_taken(PyList_GetItem(items, i));
    if (n_unnamed < 0) {
        return husk_fail_on(tensor, HUSK_ERROR_INDEX, HUSK_BAD_INDEX,
                            "too many indices for a tensor of %d dimensions", tensor->ndim);
    }
    subscript.pending = HUSK_SCRATCH(HuskTensor *, 1 + count + tensor->ndim);
    for (Py_ssize_t i = 0; i < count; i++) {
        if (husk_thread.failed || !apply_item(&subscript, PyList_GetItem(items, i), &n_unnamed))
            return NULL;
    }
    if (subscript.n_used == 0)
        return subscript.view == tensor ? husk_alias(tensor) : subscript.view;
    subscript.pending[0] = subscript.view;
    return husk_call(&husk_op_index, (HuskTensors){subscript.pending, subscript.n_used}, NULL);
}

PyObject *husk_py_subscript(PyObject *self, PyObject *key)
{
    HUSK_SCOPE(scope);
    HUSK_PY_OWNED *items = PyTuple_Check(key) ? PySequence_List(key) : Py_BuildValue("[O]", key);

    for (Py_ssize_t i = 0; items && i < PyList_Size(items); i++) {
        PyObject *item = normalise_item(PyList_GetItem(items, i));

        if (!item || PyList_SetItem(items, i, item) < 0)
            return NULL;
    }
    return items ? husk_py_from_tensor(apply_items(husk_py_tensor(self), items)) : NULL;
}
