// Reads PyTorch's state into the plain structs of observed.h. It is compiled against the user's own
// PyTorch on first use. It keeps no tensor, and no storage but by a weak reference: a strong one
// would change which ops PyTorch runs.
#include <ATen/FunctionalTensorWrapper.h>
#include <ATen/functorch/BatchedTensorImpl.h>
#include <ATen/functorch/DynamicLayer.h>
#include <ATen/functorch/TensorWrapper.h>
#include <ATen/record_function.h>
#include <c10/core/impl/TorchDispatchModeTLS.h>
#include <torch/csrc/autograd/variable.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <unordered_map>

#include "observed.h"

namespace
{

namespace functorch = at::functorch;
using c10::DispatchKey;

// ---- Tensors ----

const char *name_of(c10::ScalarType dtype)
{
    static const auto names = [] {
        std::vector<std::string> all(static_cast<size_t>(c10::ScalarType::Undefined));

        for (size_t i = 0; i < all.size(); i++)
            all[i] = c10::getDtypeNames(c10::ScalarType(i)).first;
        return all;
    }();

    return size_t(dtype) < names.size() ? names[size_t(dtype)].c_str() : "unknown";
}

// The weak reference keeps the address from being used again, so a storage is met anew only if it
// is.
uint64_t serial_of(const c10::Storage &storage)
{
    struct Known {
        c10::weak_intrusive_ptr<c10::StorageImpl> storage;
        uint64_t serial;
    };
    static auto &known = *new std::unordered_map<const void *, Known>; // outlives PyTorch's statics
    static uint64_t last_serial;
    static size_t n_after_sweep;

    if (auto found = known.find(storage.unsafeGetStorageImpl()); found != known.end())
        return found->second.serial;
    if (known.size() > 2 * n_after_sweep + 1024) {
        std::erase_if(known, [](const auto &entry) { return entry.second.storage.expired(); });
        n_after_sweep = known.size();
    }
    known.emplace(storage.unsafeGetStorageImpl(),
                  Known{storage.getWeakStorageImpl(), ++last_serial});
    return last_serial;
}

// The "default" forms never call a subclass's Python.
void look_at_shape(const c10::TensorImpl &impl, HuskSeenRing &ring)
{
    bool is_nested = impl.is_nested() && !impl.key_set().has(DispatchKey::Python);
    auto sizes = impl.sym_sizes_default();

    ring.ndim = std::min<int>(is_nested ? impl.dim() : sizes.size(), HUSK_SEEN_MAX_DIMS);
    for (int i = 0; i < ring.ndim; i++)
        ring.sizes[i] =
            is_nested || sizes[i].is_heap_allocated() ? -1 : sizes[i].as_int_unchecked();
}

const char *why_unreadable(const c10::TensorImpl &impl)
{
    if (impl.key_set().has(DispatchKey::Python))
        return "subclass";
    if (impl.is_nested())
        return "nested";
    if (impl.is_sparse())
        return "sparse_coo";
    if (impl.is_sparse_compressed())
        return "sparse_compressed";
    if (!impl.has_storage() || impl.has_symbolic_sizes_strides())
        return "opaque";
    return impl.is_conj() ? "conjugate view" : impl.is_neg() ? "negated view" : nullptr;
}

std::string device_of(const c10::TensorImpl &impl)
{
    if (!impl.key_set().has(DispatchKey::Python))
        return impl.is_cpu() ? "cpu" : impl.device().str();

    c10::Device device = impl.has_storage() ? impl.unsafe_storage().device() : c10::kCPU;
    return device.is_meta() ? "fake" : device.str();
}

bool lies_in_storage(const HuskSeenRing &ring)
{
    int64_t end = ring.offset + 1;

    for (int i = 0; i < ring.ndim; i++) {
        if (ring.sizes[i] == 0)
            return true;
        end += (ring.sizes[i] - 1) * ring.strides[i];
    }
    return size_t(end) * ring.item_bytes <= ring.n_bytes;
}

void look_at_memory(const c10::TensorImpl &impl, HuskSeenRing &ring)
{
    static const int64_t no_strides[HUSK_SEEN_MAX_DIMS] = {};
    alignas(16) static const char zeros[16] = {};
    const char *reason = why_unreadable(impl);
    std::string device = device_of(impl);

    ring.item_bytes = impl.dtype().itemsize();
    if (impl._is_zerotensor()) {
        ring.strides = no_strides;
        ring.bytes = zeros;
        ring.n_bytes = ring.item_bytes;
    } else if (!reason) {
        const c10::Storage &storage = impl.unsafe_storage();

        ring.strides = impl.strides_default().data();
        ring.offset = impl.storage_offset_default();
        ring.storage = serial_of(storage);
        ring.n_bytes = storage.nbytes();
        ring.is_shared = !storage.resizable();
        ring.version =
            impl.version_counter().enabled() ? impl.version_counter().current_version() : 0;
        if (!lies_in_storage(ring))
            reason = "freed";
        else if (device == "cpu")
            ring.bytes = ring.n_bytes ? storage.data() : zeros;
    }
    if (reason && device != "fake")
        device += std::string(" (") + reason + ")";
    snprintf(ring.device, sizeof ring.device, "%s", device.c_str());
}

// Asking the tensor itself would make the tangent of a view, by running ops.
HuskImpl tangent_of(const c10::TensorImpl &impl)
{
    const auto *meta = static_cast<const torch::autograd::AutogradMeta *>(impl.autograd_meta());

    if (!meta || !meta->fw_grad_ || meta->fw_grad_->empty())
        return nullptr;

    const at::Tensor &tangent = meta->fw_grad_->value(0);
    return tangent.defined() ? tangent.unsafeGetTensorImpl() : nullptr;
}

void look_inside(const c10::TensorImpl &impl, HuskSeenRing &ring)
{
    auto wraps = [&](HuskRingKind kind, const at::Tensor &inner, int64_t level) {
        ring.kind = kind;
        ring.inner = inner.unsafeGetTensorImpl();
        ring.level = int(std::max<int64_t>(level, 0));
    };
    c10::DispatchKeySet keys = impl.key_set();

    if (keys.has(DispatchKey::FuncTorchGradWrapper)) {
        const auto &wrapper = static_cast<const functorch::TensorWrapper &>(impl);

        wraps(HUSK_RING_TRACKED, wrapper.value(), wrapper.level().value_or(0));
    } else if (const auto *batched = dynamic_cast<const functorch::BatchedTensorImpl *>(&impl)) {
        wraps(HUSK_RING_BATCHED, batched->value(), batched->level());
        ring.batch_dim = int(batched->bdim());
    } else if (const auto *functional = dynamic_cast<const at::FunctionalTensorWrapper *>(&impl)) {
        wraps(HUSK_RING_FUNCTIONAL, functional->value(), functional->level());
        // Even a weak reference to this storage would keep the wrapped tensor alive.
        ring.storage = uintptr_t(impl.unsafe_storage().unsafeGetStorageImpl());
    } else {
        look_at_memory(impl, ring);
    }
}

void look(HuskImpl tensor, HuskSeenRing *ring)
{
    const auto &impl = *static_cast<const c10::TensorImpl *>(tensor);

    *ring = {};
    ring->batch_dim = -1;
    ring->dtype = "unknown";
    try {
        ring->dtype = name_of(impl.dtype().toScalarType());
        ring->requires_grad = impl.requires_grad();
        ring->tangent = tangent_of(impl);
        look_at_shape(impl, *ring);
        look_inside(impl, *ring);
    } catch (const std::exception &) {
        ring->bytes = nullptr;
        snprintf(ring->device, sizeof ring->device, "cpu (opaque)");
    }
}

// ---- Levels ----

HuskSeenModes modes()
{
    using c10::impl::TorchDispatchModeKey, c10::impl::TorchDispatchModeTLS;

    return {c10::GradMode::is_enabled(),
            TorchDispatchModeTLS::get_mode(TorchDispatchModeKey::FAKE).has_value(),
            int(functorch::getDynamicLayerStack().size())};
}

HuskSeenLevel level(int depth)
{
    using functorch::TransformType;
    const functorch::Interpreter &interpreter =
        functorch::getDynamicLayerStack()[depth].interpreter();
    const auto *vmap = std::get_if<functorch::VmapInterpreterMeta>(&interpreter.meta());
    TransformType type = interpreter.key();

    return {vmap                          ? HUSK_LEVEL_VMAP
            : type == TransformType::Grad ? HUSK_LEVEL_GRAD
            : type == TransformType::Jvp  ? HUSK_LEVEL_JVP
                                          : HUSK_LEVEL_FUNCTIONALIZE,
            int(interpreter.level()),
            vmap && !vmap->batchSize_.is_heap_allocated() ? vmap->batchSize_.as_int_unchecked()
                                                          : -1,
            interpreter.is_alive_ptr().get()};
}

void *hold_level(int depth)
{
    return new std::shared_ptr<bool>(
        functorch::getDynamicLayerStack()[depth].interpreter().is_alive_ptr());
}

void release_level(void *hold)
{
    delete static_cast<std::shared_ptr<bool> *>(hold);
}

// ---- Ops ----

struct Operator {
    c10::FunctionSchema schema;
    const char *name;
    bool is_view;
    bool lacks_batching_rule;
};

bool lacks_batching_rule(const c10::FunctionSchema &schema)
{
    auto op = c10::Dispatcher::singleton().findOp(schema.operator_name());

    return op && !op->hasKernelForDispatchKey(DispatchKey::FuncTorchBatched) &&
           !op->hasKernelForDispatchKey(DispatchKey::FuncTorchBatchedDecomposition) &&
           !op->hasKernelForDispatchKey(DispatchKey::FuncTorchVmapMode);
}

// A record copies its schema for whoever asks, so each thread asks once.
const Operator *operator_of(const at::RecordFunction &record)
{
    thread_local std::unordered_map<const void *, Operator> known;
    const char *name = record.name();

    if (!strstr(name, "::") || !strncmp(name, "autograd::", strlen("autograd::")))
        return nullptr;
    if (auto found = known.find(name); found != known.end() && found->second.schema.name() == name)
        return &found->second;

    std::optional<c10::FunctionSchema> schema = record.operator_schema();
    if (!schema)
        return nullptr;

    const c10::AliasInfo *alias =
        schema->returns().empty() ? nullptr : schema->returns()[0].alias_info();
    Operator made{*schema, nullptr, alias && !alias->isWrite(), lacks_batching_rule(*schema)};
    Operator &op = known.insert_or_assign(name, std::move(made)).first->second;
    op.name = strstr(op.schema.name().c_str(), "::") + 2;
    return &op;
}

// Builds a list of values, and keeps what they point to.
class Values
{
  public:
    static Values &fresh()
    {
        thread_local Values values;

        values.items.clear();
        values.lists.clear();
        values.texts.clear();
        return values;
    }

    HuskSeenValues all() const
    {
        return {items.data(), int(items.size())};
    }

    void add(const c10::IValue &given, HuskSeenValue value)
    {
        if (given.isTensor())
            return add_tensor(given.toTensor(), value);
        if (given.isList() && !given.isIntList()) {
            for (const c10::IValue &item : given.toListRef())
                if (item.isTensor() || item.isNone())
                    add(item, {.is_operand = true, .is_written = value.is_written});
        } else if (given.isNone() ? value.is_operand : describe(given, value)) {
            value.type = given.isNone() ? HuskSeenValue::HUSK_SEEN_GAP : value.type;
            items.push_back(value);
        }
    }

  private:
    // A Python number arrives as a tensor, which levels may have wrapped.
    void add_tensor(const at::Tensor &tensor, HuskSeenValue value)
    {
        const at::Tensor *inner = &tensor;

        while (const auto *wrapper = functorch::maybeGetTensorWrapper(*inner))
            inner = &wrapper->value();
        value.is_operand = true;
        value.type =
            tensor.defined() ? HuskSeenValue::HUSK_SEEN_TENSOR : HuskSeenValue::HUSK_SEEN_GAP;
        if (!tensor.defined() || !describe_number(*inner->unsafeGetTensorImpl(), value))
            value.tensor = tensor.defined() ? tensor.unsafeGetTensorImpl() : nullptr;
        items.push_back(value);
    }

    bool describe_number(const c10::TensorImpl &impl, HuskSeenValue &value)
    {
        if (!impl.is_wrapped_number() || why_unreadable(impl) || !impl.is_cpu() ||
            impl.key_set().has(DispatchKey::Functionalize) || impl._is_zerotensor())
            return false;
        if (impl.dtype() == at::kDouble)
            return describe(*static_cast<const double *>(impl.data()), value);
        if (impl.dtype() == at::kLong)
            return describe(*static_cast<const int64_t *>(impl.data()), value);
        return impl.dtype() == at::kBool &&
               describe(*static_cast<const bool *>(impl.data()), value);
    }

    bool describe_text(std::string text, HuskSeenValue &value)
    {
        value.type = HuskSeenValue::HUSK_SEEN_TEXT;
        value.text = texts.emplace_back(std::move(text)).c_str();
        return true;
    }

    bool describe(const c10::IValue &given, HuskSeenValue &value)
    {
        if (given.isInt() && value.name && !strcmp(value.name, "dtype"))
            return describe_text(name_of(given.toScalarType()), value);
        if (given.isString())
            return describe_text(given.toStringRef(), value);
        if (given.isDevice())
            return !given.toDevice().is_cpu() && describe_text(given.toDevice().str(), value);
        if (given.isComplexDouble())
            return describe_text(c10::str(given), value);
        if (given.isIntList()) {
            const std::vector<int64_t> &list = lists.emplace_back(given.toIntVector());

            value.type = HuskSeenValue::HUSK_SEEN_INTEGERS;
            value.integers = list.data();
            value.integer = int64_t(list.size());
        } else if (given.isDouble()) {
            value.type = HuskSeenValue::HUSK_SEEN_REAL;
            value.real = given.toDouble();
        } else if (given.isInt() || given.isBool()) {
            value.type =
                given.isInt() ? HuskSeenValue::HUSK_SEEN_INTEGER : HuskSeenValue::HUSK_SEEN_BOOL;
            value.integer = given.isInt() ? given.toInt() : given.toBool();
        } else {
            return false;
        }
        return true;
    }

    std::vector<HuskSeenValue> items;
    std::deque<std::vector<int64_t>> lists;
    std::deque<std::string> texts;
};

// Below a grad level, a record's lists start with what an earlier call left on the stack.
c10::ArrayRef<c10::IValue> last(const c10::IValue *items, size_t size, size_t count)
{
    return c10::ArrayRef<c10::IValue>(items, size).slice(size - std::min(size, count));
}

bool says_nothing(const c10::Argument &parameter, const c10::IValue &given)
{
    const std::optional<c10::IValue> &usual = parameter.default_value();

    return parameter.name() == "layout" || parameter.name() == "pin_memory" ||
           parameter.name() == "memory_format" || parameter.name() == "non_blocking" ||
           (parameter.kwarg_only() && usual && !given.isTensor() && !given.isList() &&
            !given.isSymInt() && usual->tagKind() == given.tagKind() && *usual == given);
}

bool is_operand(const c10::Argument &parameter)
{
    return !parameter.kwarg_only() &&
           (parameter.type()->isSubtypeOf(c10::OptionalType::ofTensor()) ||
            parameter.type()->kind() == c10::TypeKind::NumberType);
}

HuskSeenValues inputs(const at::RecordFunction &record)
{
    const Operator *op = operator_of(record);
    auto given = record.inputs();
    Values &values = Values::fresh();

    if (!op) {
        for (const c10::IValue &each : given)
            if (each.isTensor())
                values.add(each, {});
        return values.all();
    }

    const c10::Argument *parameter = op->schema.arguments().data();
    for (const c10::IValue &each :
         last(given.data(), given.size(), op->schema.arguments().size())) {
        if (!says_nothing(*parameter, each))
            values.add(each, {.name = parameter->name().c_str(),
                              .is_operand = is_operand(*parameter),
                              .is_written =
                                  parameter->alias_info() && parameter->alias_info()->isWrite()});
        parameter++;
    }
    return values.all();
}

HuskSeenValues outputs(const at::RecordFunction &record)
{
    const std::vector<c10::IValue> &results = record.outputs();
    Values &values = Values::fresh();

    for (const c10::IValue &each : last(results.data(), results.size(), record.num_outputs()))
        values.add(each, {});
    return values.all();
}

// An exception must not pass through the recorder's C code, which holds a lock.
template <HuskSeenValues (*read)(const at::RecordFunction &)>
HuskSeenValues guarded(const HuskSeenOp *seen)
{
    try {
        return read(*static_cast<const at::RecordFunction *>(seen->record));
    } catch (const std::exception &) {
        return {};
    }
}

// ---- Watching ----

void (*on_start)(const HuskSeenOp *);
void (*on_end)(const HuskSeenOp *);
at::CallbackHandle callback;

HuskRole role_of_op()
{
    if (functorch::getDynamicLayerStack().empty())
        return HUSK_ROLE_PLAIN;
    return c10::impl::tls_is_dispatch_key_excluded(DispatchKey::FuncTorchDynamicLayerFrontMode)
               ? HUSK_ROLE_PASSAGE
               : HUSK_ROLE_ARRIVAL;
}

bool has_subclass(const c10::IValue &given)
{
    if (given.isTensorList())
        return std::ranges::any_of(given.toListRef(), has_subclass);
    return given.isTensor() && given.toTensor().key_set().has(DispatchKey::Python);
}

bool may_run_python(const at::RecordFunction &record)
{
    return c10::impl::TorchDispatchModeTLS::stack_len() > 0 ||
           strncmp(record.name(), "aten::", strlen("aten::")) != 0 ||
           std::ranges::any_of(record.inputs(), has_subclass);
}

std::unique_ptr<at::ObserverContext> start(const at::RecordFunction &record)
{
    bool is_node = record.scope() == at::RecordScope::BACKWARD_FUNCTION;
    const Operator *op = is_node ? nullptr : operator_of(record);
    HuskSeenOp seen = {
        .record = &record,
        .role = op        ? role_of_op()
                : is_node ? HUSK_ROLE_NODE
                          : HUSK_ROLE_REGION,
        .name = op ? op->name : record.name(),
        .sequence = record.seqNr(),
        .thread = is_node ? record.forwardThreadId() : record.threadId(),
        .n_exceptions = std::uncaught_exceptions(),
        .is_view = op && op->is_view,
        .lacks_batching_rule = op && op->lacks_batching_rule,
        .may_run_python = op && may_run_python(record),
    };

    if (!record.isAsync())
        on_start(&seen);
    return nullptr;
}

void end(const at::RecordFunction &record, at::ObserverContext *)
{
    HuskSeenOp seen = {.record = &record, .n_exceptions = std::uncaught_exceptions()};

    on_end(&seen);
}

void attach(void (*started)(const HuskSeenOp *), void (*ended)(const HuskSeenOp *))
{
    on_start = started;
    on_end = ended;
    callback = at::addGlobalCallback(
        at::RecordFunctionCallback(start, end)
            .needsInputs(true)
            .needsOutputs(true)
            .scopes({at::RecordScope::FUNCTION, at::RecordScope::BACKWARD_FUNCTION}));
}

void detach()
{
    at::removeCallback(callback);
}

} // namespace

extern "C" __attribute__((visibility("default")))
const HuskTorch husk_torch = {attach, detach, guarded<inputs>, guarded<outputs>, look,
                              modes,  level,  hold_level,      release_level};
