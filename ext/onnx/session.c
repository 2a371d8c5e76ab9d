#include "ext/onnx/session.h"

#include <onnxruntime_c_api.h>
#include <string.h>

#include "gst/model/file.h"

/* The oldest that has all that is used here: ONNX Runtime 1.14's. */
#define API_VERSION 14

/* A dimension below 1 is free, and may have a name that it shares with others. */
typedef struct {
    ONNXTensorElementDataType element;
    NnType type;
    int rank;
    int64_t dims[NN_MAX_RANK];
    const char *symbols[NN_MAX_RANK];
} Port;

typedef struct {
    int count;
    const char *names[NN_MAX_TENSORS];
    Port each[NN_MAX_TENSORS];
} Ports;

struct GstNnSession {
    const OrtApi *api;
    OrtEnv *environment;
    OrtSession *session;
    OrtMemoryInfo *memory;
    GStringChunk *strings;
    const char *path;
    Ports inputs, outputs;

    GMutex lock;
    GstNnSpec tried, found; /* The last run on zeros, or on data. */
};

static NnStatus check(const OrtApi *api, OrtStatus *status, NnError *error)
{
    if (!status)
        return NN_OK;
    g_autofree char *message = g_strstrip(g_strdup(api->GetErrorMessage(status)));
    api->ReleaseStatus(status);
    return nn_invalid(error, "ONNX Runtime says: %s", message);
}

#define ORT(self, function, ...) check((self)->api, (self)->api->function(__VA_ARGS__), error)

static NnType type_of(ONNXTensorElementDataType element)
{
    switch (element) {
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16: return NN_FLOAT16;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT: return NN_FLOAT32;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE: return NN_FLOAT64;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8: return NN_INT8;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL:
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8: return NN_UINT8;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16: return NN_INT16;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT16: return NN_UINT16;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32: return NN_INT32;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT32: return NN_UINT32;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64: return NN_INT64;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT64: return NN_UINT64;
    default: return NN_TYPE_UNKNOWN;
    }
}

static NnStatus read_port(GstNnSession *self, const OrtTensorTypeAndShapeInfo *info,
                          const char *name, Port *port, NnError *error)
{
    size_t rank = 0;
    if (info) {
        NN_TRY(ORT(self, GetTensorElementType, info, &port->element));
        NN_TRY(ORT(self, GetDimensionsCount, info, &rank));
    }
    port->type = type_of(port->element);
    if (!port->type || rank > NN_MAX_RANK)
        return nn_invalid(
            error,
            "\"%s\" must be a tensor of numbers that caps have a type for, with at most %d axes",
            name, NN_MAX_RANK);
    port->rank = (int)rank;
    return ORT(self, GetDimensions, info, port->dims, rank);
}

static NnStatus read_declared(GstNnSession *self, const OrtTypeInfo *type, const char *name,
                              Port *port, NnError *error)
{
    const OrtTensorTypeAndShapeInfo *info = NULL;
    NN_TRY(ORT(self, CastTypeInfoToTensorInfo, type, &info));
    NN_TRY(read_port(self, info, name, port, error));
    NN_TRY(ORT(self, GetSymbolicDimensions, info, port->symbols, port->rank));
    for (int axis = 0; axis < port->rank; axis++)
        port->symbols[axis] = g_string_chunk_insert_const(
            self->strings, port->symbols[axis] ? port->symbols[axis] : "");
    return NN_OK;
}

static NnStatus read_ports(GstNnSession *self, gboolean are_inputs, Ports *ports, NnError *error)
{
    const OrtApi *api = self->api;
    OrtAllocator *allocator = NULL;
    size_t count = 0;
    NN_TRY(ORT(self, GetAllocatorWithDefaultOptions, &allocator));
    NN_TRY(check(api,
                 (are_inputs ? api->SessionGetInputCount
                             : api->SessionGetOutputCount)(self->session, &count),
                 error));
    if (count < 1 || count > NN_MAX_TENSORS)
        return nn_fail(error, NN_TOO_LARGE, "it has %zu %s, outside the limit of 1..%d", count,
                       are_inputs ? "inputs" : "outputs", NN_MAX_TENSORS);
    ports->count = (int)count;
    for (size_t i = 0; i < count; i++) {
        char *name = NULL;
        OrtTypeInfo *type = NULL;
        NN_TRY(check(api,
                     (are_inputs ? api->SessionGetInputName
                                 : api->SessionGetOutputName)(self->session, i, allocator, &name),
                     error));
        ports->names[i] = g_string_chunk_insert(self->strings, name);
        allocator->Free(allocator, name);
        NN_TRY(check(api,
                     (are_inputs ? api->SessionGetInputTypeInfo
                                 : api->SessionGetOutputTypeInfo)(self->session, i, &type),
                     error));
        NnStatus status = read_declared(self, type, ports->names[i], &ports->each[i], error);
        api->ReleaseTypeInfo(type);
        NN_TRY(status);
    }
    return NN_OK;
}

static NnStatus add_cuda(GstNnSession *self, OrtSessionOptions *options, const char *const *keys,
                         const char *const *values, size_t count, NnError *error)
{
    OrtCUDAProviderOptionsV2 *cuda = NULL;
    NN_TRY(ORT(self, CreateCUDAProviderOptions, &cuda));
    NnStatus status = ORT(self, UpdateCUDAProviderOptions, cuda, keys, values, count);
    if (status == NN_OK)
        status = ORT(self, SessionOptionsAppendExecutionProvider_CUDA_V2, options, cuda);
    self->api->ReleaseCUDAProviderOptions(cuda);
    return status;
}

static NnStatus add_provider(GstNnSession *self, const GstNnSessionOptions *wanted,
                             OrtSessionOptions *options, NnError *error)
{
    if (!wanted->provider || g_ascii_strcasecmp(wanted->provider, "cpu") == 0)
        return NN_OK;
    g_auto(GStrv) keys =
        g_strsplit(wanted->provider_options ? wanted->provider_options : "", ",", -1);
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    for (char **key = keys; *key; key++) {
        char *sign = strchr(*key, '=');
        if (!sign)
            return nn_invalid(error, "provider-options holds \"%s\", and must hold key=value pairs",
                              *key);
        *sign = '\0';
        g_ptr_array_add(values, g_strstrip(sign + 1));
        g_strstrip(*key);
    }
    /* The runtime's names are in capitals, but for a few such as OpenVINO. */
    g_autofree char *lower = g_ascii_strdown(wanted->provider, -1);
    g_autofree char *name = strcmp(lower, wanted->provider) == 0 ? g_ascii_strup(lower, -1)
                                                                 : g_strdup(wanted->provider);
    const char *const *key_list = (const char *const *)keys;
    const char *const *value_list = (const char *const *)values->pdata;
    NnStatus status = strcmp(lower, "cuda") == 0
                          ? add_cuda(self, options, key_list, value_list, values->len, error)
                          : ORT(self, SessionOptionsAppendExecutionProvider, options, name,
                                key_list, value_list, values->len);
    return gst_nn_blame_file(status, "provider", wanted->provider, error);
}

static NnStatus create_session(GstNnSession *self, const GstNnSessionOptions *wanted,
                               OrtSessionOptions *options, NnError *error)
{
    NN_TRY(ORT(self, SetIntraOpNumThreads, options, wanted->n_threads));
    /* Threads that spin between frames would take the cores from the rest of the pipeline. */
    NN_TRY(ORT(self, AddSessionConfigEntry, options, "session.force_spinning_stop", "1"));
    NN_TRY(add_provider(self, wanted, options, error));
    return ORT(self, CreateSession, self->environment, wanted->model, options, &self->session);
}

static NnStatus open_model(GstNnSession *self, const GstNnSessionOptions *wanted, NnError *error)
{
    OrtSessionOptions *options = NULL;
    if (!self->api)
        return nn_invalid(error, "ONNX Runtime %s is too old: 1.14 or later is needed",
                          OrtGetApiBase()->GetVersionString());
    if (!g_file_test(wanted->model, G_FILE_TEST_IS_REGULAR))
        return nn_fail(error, NN_NOT_FOUND, "no such file");
    NN_TRY(ORT(self, CreateEnv, ORT_LOGGING_LEVEL_FATAL, "nnonnx", &self->environment));
    NN_TRY(ORT(self, DisableTelemetryEvents, self->environment));
    NN_TRY(ORT(self, CreateCpuMemoryInfo, OrtArenaAllocator, OrtMemTypeDefault, &self->memory));
    NN_TRY(ORT(self, CreateSessionOptions, &options));
    NnStatus status = create_session(self, wanted, options, error);
    self->api->ReleaseSessionOptions(options);
    NN_TRY(status);
    NN_TRY(read_ports(self, TRUE, &self->inputs, error));
    return read_ports(self, FALSE, &self->outputs, error);
}

NnStatus gst_nn_session_new(const GstNnSessionOptions *options, GstNnSession **session,
                            NnError *error)
{
    GstNnSession *self = g_new0(GstNnSession, 1);
    self->api = OrtGetApiBase()->GetApi(API_VERSION);
    self->strings = g_string_chunk_new(256);
    self->path = g_string_chunk_insert(self->strings, options->model);
    g_mutex_init(&self->lock);
    NnStatus status =
        gst_nn_blame_file(open_model(self, options, error), "model", options->model, error);
    if (status != NN_OK)
        g_clear_pointer(&self, gst_nn_session_free);
    *session = self;
    return status;
}

void gst_nn_session_free(GstNnSession *self)
{
    if (self->api) {
        self->api->ReleaseSession(self->session);
        self->api->ReleaseMemoryInfo(self->memory);
        self->api->ReleaseEnv(self->environment);
    }
    g_string_chunk_free(self->strings);
    g_mutex_clear(&self->lock);
    g_free(self);
}

static NnTensor tensor_of(const Port *port)
{
    NnTensor tensor = {port->type, {MAX(port->rank, 1), {1}}};
    memcpy(tensor.shape.dims, port->dims, port->rank * sizeof *port->dims);
    return tensor;
}

GstNnSpec gst_nn_session_preferred(const GstNnSession *self)
{
    GstNnSpec spec = {self->inputs.count};
    for (int i = 0; i < spec.count; i++) {
        NnTensor *tensor = &spec.tensors[i];
        *tensor = tensor_of(&self->inputs.each[i]);
        tensor->shape.dims[0] = MAX(tensor->shape.dims[0], 1);
        if (nn_tensor_check(tensor, NULL) != NN_OK)
            tensor->shape.rank = 0;
    }
    return spec;
}

/* A picture that is one row high would fit a model of sound or of text. */
static gboolean is_wrongly_a_picture(const Port *port, const NnTensor *tensor)
{
    return tensor->color && (port->rank < 2 || (port->rank == 2 && port->dims[0] <= 1));
}

static NnStatus refuse_inputs(const GstNnSession *self, const GstNnSpec *inputs, NnError *error)
{
    g_autoptr(GString) needed = g_string_new(NULL), given = g_string_new(NULL);
    for (int i = 0; i < self->inputs.count; i++) {
        const Port *port = &self->inputs.each[i];
        g_string_append_printf(needed, ", \"%s\" as %s ", self->inputs.names[i],
                               nn_type_name(port->type));
        for (int axis = 0; axis < port->rank; axis++) {
            g_string_append(needed, axis ? "x" : "");
            if (port->dims[axis] > 0)
                g_string_append_printf(needed, "%" G_GINT64_FORMAT, port->dims[axis]);
            else
                g_string_append_printf(needed, "[%s]",
                                       *port->symbols[axis] ? port->symbols[axis] : "any");
        }
    }
    for (int i = 0; i < inputs->count; i++)
        g_string_append_printf(given, ", %s", nn_tensor_text(&inputs->tensors[i]).text);
    return nn_invalid(
        error, "model \"%s\" takes %s, and gets %s%s", self->path, needed->str + 2, given->str + 2,
        is_wrongly_a_picture(self->inputs.each, inputs->tensors) ? ": its input is no image" : "");
}

static gboolean fits(const Port *port, NnTensor *tensor)
{
    if (tensor->type != port->type || !nn_shape_set_rank(&tensor->shape, MAX(port->rank, 1)))
        return FALSE;
    for (int axis = 0; axis < port->rank; axis++)
        if (port->dims[axis] > 0 && port->dims[axis] != tensor->shape.dims[axis])
            return FALSE;
    return port->rank || tensor->shape.dims[0] == 1;
}

static NnStatus wrap(GstNnSession *self, const Ports *ports, const GstNnSpec *spec,
                     void *const *data, OrtValue **values, NnError *error)
{
    for (int i = 0; i < ports->count; i++) {
        NnTensor tensor = spec->tensors[i];
        const Port *port = &ports->each[i];
        nn_shape_set_rank(&tensor.shape, MAX(port->rank, 1));
        NN_TRY(ORT(self, CreateTensorWithDataAsOrtValue, self->memory, data[i],
                   nn_tensor_bytes(&tensor), tensor.shape.dims, port->rank, port->element,
                   &values[i]));
    }
    return NN_OK;
}

static void release_values(const GstNnSession *self, OrtValue **values)
{
    for (int i = 0; i < NN_MAX_TENSORS; i++)
        self->api->ReleaseValue(values[i]);
}

static NnStatus run(GstNnSession *self, const GstNnSpec *inputs, void *const *data,
                    OrtValue **results, NnError *error)
{
    OrtValue *values[NN_MAX_TENSORS] = {0};
    NnStatus status = wrap(self, &self->inputs, inputs, data, values, error);
    if (status == NN_OK)
        status =
            ORT(self, Run, self->session, NULL, self->inputs.names, (const OrtValue *const *)values,
                self->inputs.count, self->outputs.names, self->outputs.count, results);
    release_values(self, values);
    return gst_nn_blame_file(status, "model", self->path, error);
}

NnStatus gst_nn_session_run_into(GstNnSession *self, const GstNnSpec *inputs,
                                 void *const *input_data, const GstNnSpec *outputs,
                                 void *const *output_data, NnError *error)
{
    OrtValue *results[NN_MAX_TENSORS] = {0};
    NnStatus status = wrap(self, &self->outputs, outputs, output_data, results, error);
    if (status == NN_OK)
        status = run(self, inputs, input_data, results, error);
    release_values(self, results);
    return status;
}

static void release_value(gpointer value)
{
    OrtGetApiBase()->GetApi(API_VERSION)->ReleaseValue(value);
}

static NnStatus take_result(GstNnSession *self, int index, OrtValue **result, NnTensor *tensor,
                            GstBuffer *buffer, NnError *error)
{
    OrtTensorTypeAndShapeInfo *info = NULL;
    Port port = {0};
    void *data = NULL;
    NN_TRY(ORT(self, GetTensorTypeAndShape, *result, &info));
    NnStatus status = read_port(self, info, self->outputs.names[index], &port, error);
    self->api->ReleaseTensorTypeAndShapeInfo(info);
    NN_TRY(status);
    NN_TRY(ORT(self, GetTensorMutableData, *result, &data));
    *tensor = tensor_of(&port);
    gsize size = nn_tensor_bytes(tensor);
    /* A constant output is the model's own memory. */
    if (size)
        gst_buffer_append_memory(
            buffer, gst_memory_new_wrapped(GST_MEMORY_FLAG_READONLY, data, size, 0, size,
                                           g_steal_pointer(result), release_value));
    return NN_OK;
}

NnStatus gst_nn_session_run(GstNnSession *self, const GstNnSpec *inputs, void *const *input_data,
                            GstNnSpec *outputs, GstBuffer *buffer, NnError *error)
{
    OrtValue *results[NN_MAX_TENSORS] = {0};
    NnStatus status = run(self, inputs, input_data, results, error);
    *outputs = (GstNnSpec){self->outputs.count};
    for (int i = 0; i < outputs->count && status == NN_OK; i++)
        status = take_result(self, i, &results[i], &outputs->tensors[i], buffer, error);
    release_values(self, results);
    if (status == NN_OK) {
        g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
        self->tried = *inputs;
        self->found = *outputs;
    }
    return status;
}

static NnStatus run_on_zeros(GstNnSession *self, const GstNnSpec *inputs, GstNnSpec *outputs,
                             NnError *error)
{
    g_mutex_lock(&self->lock);
    gboolean is_known =
        self->tried.count && gst_nn_spec_check(inputs, &self->tried, "", NULL) == NN_OK;
    *outputs = self->found;
    g_mutex_unlock(&self->lock);
    if (is_known)
        return NN_OK;
    g_autoptr(GPtrArray) zeros = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GstBuffer) results = gst_buffer_new();
    for (int i = 0; i < inputs->count; i++) {
        g_ptr_array_add(zeros, g_try_malloc0(nn_tensor_bytes(&inputs->tensors[i])));
        if (!zeros->pdata[i])
            return nn_fail(error, NN_NO_MEMORY, "out of memory for %s",
                           nn_tensor_text(&inputs->tensors[i]).text);
    }
    return gst_nn_session_run(self, inputs, zeros->pdata, outputs, results, error);
}

/* The size of the input axis that has this name, or 0. Names are interned. */
static int64_t size_named(const GstNnSession *self, const GstNnSpec *inputs, const char *symbol)
{
    for (int i = 0; i < inputs->count && *symbol; i++)
        for (int axis = 0; axis < self->inputs.each[i].rank; axis++)
            if (self->inputs.each[i].symbols[axis] == symbol)
                return inputs->tensors[i].shape.dims[axis];
    return 0;
}

NnStatus gst_nn_session_infer(GstNnSession *self, const GstNnSpec *inputs, GstNnSpec *outputs,
                              gboolean *may_vary, NnError *error)
{
    GstNnSpec respelled = *inputs;
    for (int i = 0; i < inputs->count; i++)
        if (inputs->count != self->inputs.count ||
            is_wrongly_a_picture(&self->inputs.each[i], &inputs->tensors[i]) ||
            !fits(&self->inputs.each[i], &respelled.tensors[i]))
            return refuse_inputs(self, inputs, error);

    *outputs = (GstNnSpec){self->outputs.count};
    *may_vary = FALSE;
    for (int i = 0; i < outputs->count; i++) {
        const Port *port = &self->outputs.each[i];
        outputs->tensors[i] = tensor_of(port);
        /* The runtime gives a rank of 0 also where it doesn't know the rank. */
        *may_vary |= port->rank == 0;
        for (int axis = 0; axis < port->rank; axis++)
            if (port->dims[axis] < 1)
                *may_vary |= !(outputs->tensors[i].shape.dims[axis] =
                                   size_named(self, &respelled, port->symbols[axis]));
    }
    if (*may_vary)
        NN_TRY(run_on_zeros(self, inputs, outputs, error));
    for (int i = 0; i < outputs->count; i++) {
        /* Caps can't describe an empty result, and none is ever sent. */
        for (int axis = 0; axis < outputs->tensors[i].shape.rank; axis++)
            outputs->tensors[i].shape.dims[axis] = MAX(outputs->tensors[i].shape.dims[axis], 1);
        NN_TRY(gst_nn_blame_file(nn_tensor_check(&outputs->tensors[i], error), "model", self->path,
                                 error));
    }
    return NN_OK;
}
