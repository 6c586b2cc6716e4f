# cython: language_level=3, auto_pickle=False
"""The C library's objects, with Python's lifetimes and exceptions. _core.pyi has the types."""

from cpython.buffer cimport (
    PyBUF_ANY_CONTIGUOUS, PyBUF_FORMAT, PyBUF_SIMPLE, PyBuffer_IsContiguous, PyBuffer_Release,
    PyObject_GetBuffer,
)
from cpython.exc cimport PyErr_CheckSignals
from cpython.pycapsule cimport PyCapsule_GetPointer
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset, strcmp, strlen
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

from percep._header cimport *

import json

import numpy as np

from percep import _messages

VERSION = PERCEP_VERSION.decode()
TRAIN, PREDICT, SEPARABLE, EXPORT = PERCEP_TRAIN, PERCEP_PREDICT, PERCEP_SEPARABLE, PERCEP_EXPORT

EVALUATE, CROSS_VALIDATE = PERCEP_EVALUATE, PERCEP_CROSS_VALIDATE

cdef object empty = np.empty, INT32 = np.dtype(np.int32)

# Taking the interpreter's lock can mean waiting for another thread, so signals are looked for
# only this often.
cdef double SECONDS_BETWEEN_SIGNALS = 0.05


cdef str spelt(const char *message, const percep_mention *mention):
    places = []
    while mention.size:
        places.append((mention.start, mention.start + mention.size))
        mention += 1
    return _messages.in_python_terms(message, places)


cdef int check(percep_status status, const percep_error *error) except -1:
    if status == PERCEP_OK:
        return 0
    message = spelt(error.message, error.mentions)
    if status == PERCEP_SYSTEM_FAULT:
        raise OSError(message)
    if status == PERCEP_NO_MEMORY:
        raise MemoryError(message)
    raise ValueError(message)


cdef const char *utf8(text) except NULL:
    """Lasts as long as `text`."""
    cdef Py_ssize_t size
    cdef const char *start = PyUnicode_AsUTF8AndSize(text, &size)
    if strlen(start) != <size_t>size:
        raise ValueError(f"a string contains the NUL character: {text[:40]!r}")
    return start


cdef const char **utf8_list(texts, list kept) except NULL:
    """Lasts as long as `kept`."""
    cdef tuple strings = tuple(texts)
    cdef bytearray room = bytearray((len(strings) + 1) * sizeof(char *))
    cdef const char **starts = <const char **><char *>room
    for i in range(len(strings)):
        starts[i] = utf8(strings[i])
    kept.append((strings, room))
    return starts


cdef void *address(array) except? NULL:
    """Of a C-ordered array that the caller keeps alive."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    cdef void *start = view.buf
    PyBuffer_Release(&view)
    return start


cdef bytes take_bytes(percep_bytes *owned):
    try:
        return owned.bytes[:owned.size]
    finally:
        free(owned.bytes)


cdef copy_of(const double *values, shape):
    out = empty(shape)
    memcpy(address(out), values, out.nbytes)
    return out


include "_report.pxi"


cdef class Call:
    """The options of one piece of work, and what the library said while doing it."""

    cdef percep_options *options
    cdef double next_look
    cdef object interruption
    cdef list notices
    cdef bint verbose

    def __cinit__(self, percep_task task, dict options=None, bint verbose=False):
        cdef percep_error error
        cdef percep_listener listener = percep_listener(<void *>self, hear, look_for_signals, NULL)
        self.verbose = verbose
        check(percep_options_new(task, &self.options, &error), &error)
        percep_options_listen(self.options, &listener)
        if options:
            for name, value in options.items():
                self.set(name, value)

    def __dealloc__(self):
        percep_options_free(self.options)

    def set(self, name, value):
        cdef percep_error error
        check(percep_options_set(self.options, utf8(name), utf8(value), &error), &error)

    cdef int finish(self, percep_status status, const percep_error *error) except -1:
        if self.interruption is not None:
            interruption, self.interruption = self.interruption, None
            raise interruption
        check(status, error)
        if self.notices is not None:
            notices, self.notices = self.notices, None
            _messages.deliver(notices, self.verbose)
        return 0


cdef void hear(void *context, flag warning, const char *message) noexcept with gil:
    cdef Call call = <Call>context
    text = spelt(message, percep_notice_mentions(message))
    call.notices = (call.notices or []) + [(warning, text)]


cdef bint run_signal_handlers(void *context) noexcept with gil:
    try:
        PyErr_CheckSignals()
    except BaseException as interruption:
        (<Call>context).interruption = interruption
        return False
    return True


cdef flag look_for_signals(void *context, const char *stage, double done) noexcept nogil:
    cdef timespec time
    clock_gettime(CLOCK_MONOTONIC, &time)
    cdef double now = time.tv_sec + time.tv_nsec * 1e-9, due = (<Call>context).next_look
    if now < due:
        return True
    (<Call>context).next_look = now + SECONDS_BETWEEN_SIGNALS
    return due == 0 or run_signal_handlers(context)


include "_data.pxi"


cdef class Model:
    """Never changes once made, so threads can share it."""

    cdef percep_model *model
    cdef readonly dict about
    cdef readonly size_t matrix_columns
    cdef readonly bint reads_plainly
    cdef tuple raw_weights

    def __dealloc__(self):
        percep_model_free(self.model)

    def __reduce__(self):
        return from_bytes, (self.to_bytes(True),)

    cdef Model settle(self):
        cdef Report report = Report()
        cdef percep_error error
        check(percep_model_describe(self.model, False, &report.report, &error), &error)
        self.about = report.findings()
        roles = {column["role"] for column in self.about["columns"]}
        self.matrix_columns = 0 if roles & {"category", "text"} else self.about["inputs"]
        marked = "missing" in self.about or any("missing" in c for c in self.about["columns"])
        self.reads_plainly = self.matrix_columns and not marked
        return self

    def to_bytes(self, bint resumable):
        cdef percep_bytes content
        cdef percep_error error
        check(percep_model_to_bytes(self.model, resumable, &content, &error), &error)
        return take_bytes(&content)

    def save(self, bytes path):
        cdef percep_error error
        if b"\0" in path:
            raise ValueError("the path contains the NUL character")
        check(percep_model_save(self.model, path, &error), &error)

    def weights(self):
        cdef percep_error error
        if self.raw_weights is None:
            bias = empty(percep_model_scores(self.model))
            weights = empty((len(bias), percep_model_features(self.model)))
            check(percep_model_weights(self.model, <double *>address(weights),
                                       <double *>address(bias), &error), &error)
            weights.flags.writeable = bias.flags.writeable = False
            self.raw_weights = weights, bias
        return self.raw_weights

    def with_weights(self, const double[:, ::1] weights, const double[::1] bias):
        cdef Model changed = Model.__new__(Model)
        cdef percep_error error
        check(percep_model_with_weights(self.model, &weights[0, 0], &bias[0], &changed.model,
                                        &error), &error)
        return changed.settle()

    def describe(self):
        cdef Report report = Report()
        cdef percep_error error
        check(percep_model_describe(self.model, True, &report.report, &error), &error)
        return report

    def evaluate(self, Data data not None, Call call not None, Report earlier):
        cdef Report report = earlier or Report()
        cdef percep_error error
        cdef percep_status status
        with nogil:
            if report.report:
                status = percep_evaluate_against(self.model, data.data, call.options,
                                                 report.report, &error)
            else:
                status = percep_evaluate(self.model, data.data, call.options, &report.report,
                                         &error)
        call.finish(status, &error)
        return report

    def feature_names(self):
        cdef percep_bytes names
        cdef percep_error error
        check(percep_model_feature_names(self.model, &names, &error), &error)
        return take_bytes(&names).decode().split("\0")[:-1]

    def importances(self):
        cdef percep_error error
        out = empty(self.about["inputs"])
        check(percep_model_importances(self.model, <double *>address(out), &error), &error)
        return out

    def network(self):
        cdef percep_network *network
        cdef percep_error error
        check(percep_model_network(self.model, &network, &error), &error)
        try:
            return {
                "inputs": [(x.index, x.shift, x.scale, x.fill)
                           for x in network.inputs[:network.input_count]],
                "layers": [(copy_of(layer.weights, (layer.rows, layer.outputs)),
                            copy_of(layer.bias, layer.outputs))
                           for layer in network.layers[:network.depth]],
                "activation": {PERCEP_RELU: "relu", PERCEP_TANH: "tanh",
                               PERCEP_LOGISTIC: "logistic"}[network.activation],
                "indicators": [j for j in network.indicators[:network.indicator_count]],
                "pieces": [(piece.input, piece.low, piece.high)
                           for piece in network.pieces[:network.piece_count]],
                "landmarks": network.kernel.count,
                "slope": network.slope,
                "offset": network.offset,
            }
        finally:
            percep_network_free(network)

    cdef int predict(self, Data data, Call call, percep_predictions out) except -1:
        cdef percep_error error
        cdef percep_status status
        with nogil:
            status = percep_predict(self.model, data.data, call.options, &out, &error)
        return call.finish(status, &error)

    def labels(self, Data data not None, Call call not None, classes):
        """The item of `classes` for each row."""
        cdef size_t rows = percep_data_rows(data.data), size = classes.itemsize
        if len(classes) != percep_model_classes(self.model):
            raise ValueError("classes_ no longer has one item for each class of the model")
        if classes.dtype.kind not in "biufSU" or not classes.flags.c_contiguous:
            codes = empty(rows, INT32)
            self.predict(data, call, percep_predictions(<int32_t *>address(codes), NULL, NULL))
            return classes.take(codes)
        out = empty(rows, classes.dtype)
        cdef const void *known = address(classes)
        cdef void *items = address(out)
        cdef percep_error error
        cdef percep_status status
        with nogil:
            status = percep_predict_labels(self.model, data.data, call.options, known, size, items,
                                           &error)
        call.finish(status, &error)
        return out

    def lists(self, Data data not None, Call call not None):
        cdef percep_lists found
        cdef percep_error error
        cdef percep_status status
        cdef size_t rows = percep_data_rows(data.data)
        with nogil:
            status = percep_predict_lists(self.model, data.data, call.options, &found, &error)
        try:
            call.finish(status, &error)
            starts, codes = empty(rows + 1, np.intp), empty(found.starts[rows], INT32)
            memcpy(address(starts), found.starts, starts.nbytes)
            if codes.nbytes:
                memcpy(address(codes), found.classes, codes.nbytes)
            return starts, codes
        finally:
            free(found.starts)
            free(found.classes)

    def scores(self, Data data not None, Call call not None):
        out = empty((percep_data_rows(data.data), percep_model_scores(self.model)))
        self.predict(data, call, percep_predictions(NULL, <double *>address(out), NULL))
        return out

    def probabilities(self, Data data not None, Call call not None):
        out = empty((percep_data_rows(data.data), percep_model_classes(self.model)))
        self.predict(data, call, percep_predictions(NULL, NULL, <double *>address(out)))
        return out

    def export_c(self, Data rows, Call call not None):
        cdef Report report = Report()
        cdef percep_bytes header
        cdef percep_error error
        cdef percep_status status = percep_export_c(
            self.model, NULL if rows is None else rows.data, call.options, &header, &report.report,
            &error)
        text = take_bytes(&header).decode() if status == PERCEP_OK else None
        call.finish(status, &error)
        return text, report


def from_bytes(bytes content):
    cdef Model model = Model.__new__(Model)
    cdef percep_error error
    check(percep_model_from_bytes(<char *>content, len(content), &model.model, &error), &error)
    return model.settle()


def train(Model start, Data data not None, Call call not None, bint with_report):
    cdef Model model = Model.__new__(Model)
    cdef Report report = Report()
    cdef percep_report **wanted = &report.report if with_report else NULL
    cdef const percep_model *earlier = NULL if start is None else start.model
    cdef percep_error error
    cdef percep_status status
    with nogil:
        if earlier:
            status = percep_train_more(earlier, data.data, call.options, &model.model, wanted,
                                       &error)
        else:
            status = percep_train(data.data, call.options, &model.model, wanted, &error)
    call.finish(status, &error)
    return model.settle(), report if with_report else None


def cross_validate(Data data not None, Call call not None):
    cdef Report report = Report()
    cdef percep_error error
    cdef percep_status status
    with nogil:
        status = percep_cross_validate(data.data, call.options, &report.report, &error)
    call.finish(status, &error)
    return report


def separable(Data data not None, Call call not None):
    cdef Report report = Report()
    cdef percep_error error
    cdef percep_status status
    with nogil:
        status = percep_separable(data.data, call.options, &report.report, &error)
    call.finish(status, &error)
    return report


include "_grouping.pxi"
