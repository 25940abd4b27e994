/* The class Tensor: its life, its attributes and its operator symbols. */
#include "engine/python/native/wrappers.h"

#include <structmember.h>

#include "engine/core/enclosure.h"
#include "engine/core/node.h"
#include "engine/core/view.h"

typedef struct {
    PyObject_HEAD HuskTensor *tensor;
    PyObject *dict;
    PyObject *weak_references;
} TensorObject;

PyTypeObject *husk_py_tensor_type;

static HuskTensor *tensor_of(PyObject *self)
{
    return ((TensorObject *)self)->tensor;
}

HuskTensor *husk_py_tensor(PyObject *object)
{
    return PyObject_TypeCheck(object, husk_py_tensor_type) ? tensor_of(object) : NULL;
}

static PyObject *new_object(PyTypeObject *type, HuskTensor *tensor)
{
    PyObject *object = PyType_GenericAlloc(type, 0);

    if (object) {
        ((TensorObject *)object)->tensor = husk_tensor_ref(tensor);
        tensor->front = object;
    }
    return object;
}

static PyObject *new_object_without_values(HuskTensor *plain)
{
    PyObject *attributes;
    PyTypeObject *type = husk_py_class_of(plain, &attributes);
    PyObject *object = type ? new_object(type, plain) : NULL;

    if (object && attributes) {
        HUSK_PY_OWNED *own = ((TensorObject *)object)->dict;

        ((TensorObject *)object)->dict = Py_NewRef(attributes);
    }
    return object;
}

PyObject *husk_py_from_tensor(HuskTensor *tensor)
{
    if (!tensor || husk_thread.failed)
        return husk_py_raise();
    if (tensor->front)
        return Py_NewRef((PyObject *)tensor->front);
    if (tensor->storage && tensor->storage->fake)
        return new_object_without_values(tensor);
    return new_object(husk_py_tensor_type, tensor);
}

/* An instance of the subclass @type that is an alias of @data, with no history. */
static PyObject *alias_as(PyObject *unused, PyObject *args)
{
    HUSK_SCOPE(scope);
    PyTypeObject *type;
    HuskTensor *data;

    if (!PyArg_ParseTuple(args, "O!O&", &PyType_Type, &type, husk_py_parse_tensor, &data))
        return NULL;
    if (!PyType_IsSubtype(type, husk_py_tensor_type))
        return PyErr_Format(PyExc_TypeError, "%R is no subclass of Tensor", type);
    data = husk_detach(data);
    return data && !data->subclass ? new_object(type, data) : husk_py_from_tensor(data);
}

static PyObject *construct(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    return husk_py_call_front("torch._data", "construct", "(OOO)", type, args,
                              keywords ? keywords : Py_None);
}

/* A wrapper subclass's attributes are its contents. */
static bool swap_attributes(PyObject *self, PyObject *other)
{
    PyObject *own = ((TensorObject *)self)->dict;

    if (Py_TYPE(self) != Py_TYPE(other))
        return PyErr_Format(PyExc_RuntimeError, "a %R cannot take on the data of a %R",
                            Py_TYPE(self), Py_TYPE(other));
    ((TensorObject *)self)->dict = ((TensorObject *)other)->dict;
    ((TensorObject *)other)->dict = own;
    return true;
}

/* The two objects trade tensors. That is how an object changes its shape, which a tensor cannot. */
static PyObject *swap(PyObject *self, PyObject *other)
{
    HuskTensor *theirs;

    if (!husk_py_parse_tensor(other, &theirs))
        return NULL;
    if (!husk_enclosure_check_write(tensor_of(self), "a change of shape"))
        return husk_py_raise();
    if ((theirs->subclass || tensor_of(self)->subclass) && !swap_attributes(self, other))
        return NULL;
    tensor_of(self)->superseded = tensor_of(self)->wrapper == HUSK_FUNCTIONAL;
    ((TensorObject *)other)->tensor = tensor_of(self);
    ((TensorObject *)self)->tensor = theirs;
    tensor_of(other)->front = other;
    theirs->front = self;
    Py_RETURN_NONE;
}

PyObject *husk_py_from_ints(HuskInts ints)
{
    HUSK_PY_OWNED *tuple = PyTuple_New(ints.count);

    for (int i = 0; tuple && i < ints.count; i++) {
        PyObject *item = husk_py_from_size(ints.items[i]);

        if (!item || PyTuple_SetItem(tuple, i, item) < 0)
            return NULL;
    }
    return Py_XNewRef(tuple);
}

PyObject *husk_py_from_tensors(HuskTensors tensors)
{
    HUSK_PY_OWNED *tuple = husk_thread.failed ? husk_py_raise() : PyTuple_New(tensors.count);

    for (int i = 0; tuple && i < tensors.count; i++) {
        HuskTensor *tensor = tensors.items[i];
        PyObject *item = !tensor             ? Py_NewRef(Py_None)
                         : tensor->is_number ? husk_py_from_number(tensor)
                                             : husk_py_from_tensor(tensor);

        if (!item || PyTuple_SetItem(tuple, i, item) < 0)
            return NULL;
    }
    return Py_XNewRef(tuple);
}

static int traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(((TensorObject *)self)->dict);
    if (!tensor_of(self))
        return 0;

    int stop = husk_py_visit_subclass(tensor_of(self), visit, arg);
    return stop ? stop : husk_py_visit_node(tensor_of(self), visit, arg);
}

static int clear(PyObject *self)
{
    Py_CLEAR(((TensorObject *)self)->dict);
    if (tensor_of(self)->refs == 1)
        husk_node_set(tensor_of(self), NULL);
    return 0;
}

static void dealloc(PyObject *self)
{
    TensorObject *object = (TensorObject *)self;
    HUSK_PY_OWNED *type = (PyObject *)Py_TYPE(self);

    PyObject_GC_UnTrack(self);
    object->tensor->front = NULL;
    if (object->weak_references)
        PyObject_ClearWeakRefs(self);
    clear(self);
    husk_tensor_unref(object->tensor);
    PyObject_GC_Del(self);
}

/* ---- Attributes ---- */

static PyObject *get_shape(PyObject *self, void *closure)
{
    HUSK_PY_OWNED *sizes = husk_py_from_ints(husk_sizes_of(tensor_of(self)));

    return sizes ? PyObject_CallFunctionObjArgs(husk_py_hooks.size, sizes, NULL) : NULL;
}

static PyObject *get_ndim(PyObject *self, void *closure)
{
    return PyLong_FromLong(tensor_of(self)->ndim);
}

static PyObject *get_dtype(PyObject *self, void *closure)
{
    return PySequence_GetItem(husk_py_hooks.dtypes, tensor_of(self)->dtype);
}

static PyObject *get_requires_grad(PyObject *self, void *closure)
{
    bool required = husk_requires_grad(tensor_of(self));

    return husk_thread.failed ? husk_py_raise() : PyBool_FromLong(required);
}

static PyObject *get_strides(PyObject *self, void *closure)
{
    HuskSize strides[HUSK_MAX_DIMS];

    husk_lane_strides(tensor_of(self), strides);
    return husk_py_from_ints((HuskInts){strides, tensor_of(self)->ndim});
}

/* The outermost wrapper as (transform, level, batch dim, alive, inner), unseen by observers. */
static PyObject *get_ring(PyObject *self, void *closure)
{
    HuskTensor *tensor = tensor_of(self);
    const HuskLevel *level = tensor->level;

    if (!level)
        Py_RETURN_NONE;
    husk_refresh(tensor);
    return Py_BuildValue("siiON", level->interpreter->name, level->number, tensor->batch_dim,
                         level->alive ? Py_True : Py_False, husk_py_from_tensor(tensor->inner));
}

static PyObject *item(PyObject *self, PyObject *unused)
{
    return husk_py_item(tensor_of(self), "item");
}

static PyObject *is_row_major(PyObject *self, PyObject *unused)
{
    return PyBool_FromLong(husk_looks_contiguous(tensor_of(self)));
}

/* ---- Operator symbols ---- */

typedef HuskTensor *(*Binary)(HuskTensor *, HuskTensor *);

/* With a number on the left, @reflected, if there is one, gets the tensor first. */
static PyObject *binary(PyObject *left, PyObject *right, Binary op, Binary reflected)
{
    HUSK_SCOPE(scope);
    HuskTensor *a = husk_py_operand(left);
    HuskTensor *b = a ? husk_py_operand(right) : NULL;

    if (b)
        return husk_py_from_tensor(a->is_number && reflected ? reflected(b, a) : op(a, b));
    if (husk_thread.failed || PyErr_Occurred())
        return husk_py_raise();
    Py_RETURN_NOTIMPLEMENTED;
}

#define BINARY(op, reflected)                                     \
    static PyObject *symbol_##op(PyObject *left, PyObject *right) \
    {                                                             \
        return binary(left, right, husk_##op, reflected);         \
    }

BINARY(add, husk_add)
BINARY(sub, husk_rsub)
BINARY(mul, husk_mul)
BINARY(div, NULL)
BINARY(floor_divide, NULL)
BINARY(remainder, NULL)
BINARY(bitwise_and, NULL)
BINARY(bitwise_or, NULL)
BINARY(bitwise_xor, NULL)

static PyObject *symbol_matmul(PyObject *left, PyObject *right)
{
    if (!husk_py_tensor(left) || !husk_py_tensor(right))
        Py_RETURN_NOTIMPLEMENTED;
    return binary(left, right, husk_matmul, NULL);
}

static PyObject *symbol_pow(PyObject *left, PyObject *right, PyObject *modulus)
{
    if (modulus != Py_None)
        Py_RETURN_NOTIMPLEMENTED;
    return binary(left, right, husk_pow, NULL);
}

static PyObject *compare(PyObject *self, PyObject *other, int relation)
{
    static const Binary ops[] = {[Py_LT] = husk_lt, [Py_LE] = husk_le, [Py_EQ] = husk_eq,
                                 [Py_NE] = husk_ne, [Py_GT] = husk_gt, [Py_GE] = husk_ge};

    return binary(self, other, ops[relation], NULL);
}

#define UNARY(op)                                               \
    static PyObject *symbol_##op(PyObject *self)                \
    {                                                           \
        HUSK_SCOPE(scope);                                      \
                                                                \
        return husk_py_from_tensor(husk_##op(tensor_of(self))); \
    }

UNARY(abs)
UNARY(bitwise_not)
UNARY(neg)

static int as_bool(PyObject *self)
{
    HUSK_PY_OWNED *value = husk_py_item(tensor_of(self), "is_nonzero");

    return value ? PyObject_IsTrue(value) : -1;
}

static PyObject *as_float(PyObject *self)
{
    HUSK_PY_OWNED *value = item(self, NULL);

    return value ? PyNumber_Float(value) : NULL;
}

static PyObject *as_int(PyObject *self)
{
    HUSK_PY_OWNED *value = item(self, NULL);

    return value ? PyNumber_Long(value) : NULL;
}

static PyObject *as_index(PyObject *self)
{
    if (husk_is_float(tensor_of(self)->dtype) || husk_numel(tensor_of(self)) != 1)
        return PyErr_Format(PyExc_TypeError, "only an integer tensor of one element is an index");
    return as_int(self);
}

static Py_ssize_t length(PyObject *self)
{
    HuskSize size = tensor_of(self)->ndim > 0 ? husk_size_fix(tensor_of(self)->sizes[0]) : -1;

    if (husk_thread.failed)
        husk_py_raise();
    else if (size < 0)
        PyErr_SetString(PyExc_TypeError, "a 0-d tensor has no len()");
    return PyErr_Occurred() ? -1 : size;
}

static Py_hash_t hash(PyObject *self)
{
    return (Py_hash_t)((uintptr_t)self / alignof(max_align_t));
}

static PyGetSetDef attributes[] = {
    {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict, NULL, NULL},
    {"shape", get_shape, NULL, NULL, NULL},
    {"ndim", get_ndim, NULL, NULL, NULL},
    {"dtype", get_dtype, NULL, NULL, NULL},
    {"requires_grad", get_requires_grad, NULL, NULL, NULL},
    {"_strides", get_strides, NULL, NULL, NULL},
    {"_ring", get_ring, NULL, NULL, NULL},
    {0},
};

static PyMethodDef methods[] = {
    {"item", item, METH_NOARGS, NULL},
    {"_is_row_major", is_row_major, METH_NOARGS, NULL},
    {"_swap", swap, METH_O, NULL},
    {"_alias_as", alias_as, METH_VARARGS | METH_STATIC, NULL},
    {0},
};

static PyMemberDef members[] = {
    {"__dictoffset__", T_PYSSIZET, offsetof(TensorObject, dict), READONLY, NULL},
    {"__weaklistoffset__", T_PYSSIZET, offsetof(TensorObject, weak_references), READONLY, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, construct},
    {Py_tp_dealloc, dealloc},
    {Py_tp_traverse, traverse},
    {Py_tp_clear, clear},
    {Py_tp_getset, attributes},
    {Py_tp_methods, methods},
    {Py_tp_members, members},
    {Py_tp_hash, hash},
    {Py_tp_richcompare, compare},
    {Py_mp_length, length},
    {Py_mp_subscript, husk_py_subscript},
    {Py_mp_ass_subscript, husk_py_assign},
    {Py_nb_add, symbol_add},
    {Py_nb_subtract, symbol_sub},
    {Py_nb_multiply, symbol_mul},
    {Py_nb_true_divide, symbol_div},
    {Py_nb_floor_divide, symbol_floor_divide},
    {Py_nb_remainder, symbol_remainder},
    {Py_nb_power, symbol_pow},
    {Py_nb_matrix_multiply, symbol_matmul},
    {Py_nb_and, symbol_bitwise_and},
    {Py_nb_or, symbol_bitwise_or},
    {Py_nb_xor, symbol_bitwise_xor},
    {Py_nb_invert, symbol_bitwise_not},
    {Py_nb_negative, symbol_neg},
    {Py_nb_absolute, symbol_abs},
    {Py_nb_bool, as_bool},
    {Py_nb_float, as_float},
    {Py_nb_int, as_int},
    {Py_nb_index, as_index},
    {0},
};

bool husk_py_add_tensor_type(PyObject *module)
{
    PyType_Spec spec = {
        .name = "torch.Tensor",
        .basicsize = sizeof(TensorObject),
        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE,
        .slots = slots,
    };

    husk_py_tensor_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return husk_py_tensor_type && PyModule_AddType(module, husk_py_tensor_type) == 0;
}
