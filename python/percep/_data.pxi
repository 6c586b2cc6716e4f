# Rows, from arrays, tables and sequences.


cdef class Data:
    cdef percep_data *data
    cdef Py_buffer values
    cdef list kept

    def __dealloc__(self):
        percep_data_free(self.data)
        PyBuffer_Release(&self.values)

    @property
    def rows(self):
        return percep_data_rows(self.data)

    cdef bint borrow(self, values, percep_matrix *matrix):
        """False if the library cannot read the values as they are."""
        memset(matrix, 0, sizeof(percep_matrix))
        try:
            PyObject_GetBuffer(values, &self.values, PyBUF_ANY_CONTIGUOUS | PyBUF_FORMAT)
        except (ValueError, BufferError):
            return False
        matrix.values = self.values.buf
        if strcmp(self.values.format, "d") == 0:
            matrix.type = PERCEP_FLOAT64
        elif strcmp(self.values.format, "f") == 0:
            matrix.type = PERCEP_FLOAT32
        elif strcmp(self.values.format, "B") == 0 or strcmp(self.values.format, "?") == 0:
            matrix.type = PERCEP_UINT8
        else:
            return False
        return <size_t>self.values.buf % self.values.itemsize == 0

    cdef int take(self, percep_matrix *matrix, Call call) except -1:
        cdef percep_error error
        cdef percep_status status
        status = percep_data_from_matrix(matrix, call.options, &self.data, &error)
        return call.finish(status, &error)

    def set_labels(self, const int32_t[::1] labels, classes):
        cdef percep_error error
        cdef list kept = []
        self.need_one_a_row(labels.shape[0], "y")
        check(percep_data_set_labels(self.data, &labels[0], utf8_list(classes, kept), len(classes),
                                     &error), &error)

    def set_lists(self, const size_t[::1] starts, codes, classes):
        cdef percep_error error
        cdef list kept = []
        cdef percep_lists lists = percep_lists(<size_t *>&starts[0], <int32_t *>address(codes))
        self.need_one_a_row(starts.shape[0] - 1, "y")
        check(percep_data_set_lists(self.data, &lists, utf8_list(classes, kept), len(classes),
                                    &error), &error)

    def set_weights(self, const double[::1] weights):
        cdef percep_error error
        self.need_one_a_row(weights.shape[0], "sample_weight")
        check(percep_data_set_weights(self.data, &weights[0], &error), &error)

    cdef int need_one_a_row(self, size_t count, name) except -1:
        if count != percep_data_rows(self.data):
            raise ValueError("Found input variables with inconsistent numbers of samples: "
                             f"X has {self.rows} and {name} has {count}")
        return 0


cpdef Data dense(array, size_t columns, Call call):
    cdef Data data = Data.__new__(Data)
    cdef percep_matrix matrix
    if not data.borrow(array, &matrix) or data.values.ndim != 2 or not data.values.len:
        return None
    matrix.rows, matrix.columns = data.values.shape[0], data.values.shape[1]
    if columns and matrix.columns != columns:
        return None
    matrix.by_column = not PyBuffer_IsContiguous(&data.values, b"C")
    data.take(&matrix, call)
    return data


def sparse(values, indices, starts, size_t columns, Call call):
    cdef Data data = Data.__new__(Data)
    cdef percep_matrix matrix
    if not data.borrow(values, &matrix) or starts[-1] > min(len(values), len(indices)):
        raise ValueError("the arrays of the sparse matrix do not fit together")
    data.kept = [indices, starts]
    matrix.rows, matrix.columns = len(starts) - 1, columns
    matrix.starts, matrix.indices = address(starts), address(indices)
    matrix.long_indices = starts.itemsize == 8
    data.take(&matrix, call)
    return data


def sequences(bytes text):
    cdef Data data = Data.__new__(Data)
    cdef percep_error error
    check(percep_data_from_sequences(text, len(text), &data.data, &error), &error)
    return data


def narrow(const int64_t[::1] values, uint8_t[::1] out):
    """Writes the values as bytes. False, as soon as it shows, if one does not fit."""
    cdef Py_ssize_t i, first = 0, count = min(len(values), len(out))
    cdef const int64_t *source = &values[0]
    cdef uint8_t *target = &out[0]
    cdef int64_t bits = 0
    while first < count and not bits >> 8:
        for i in range(first, min(first + 4096, count)):
            bits |= source[i]
            target[i] = <uint8_t>source[i]
        first += 4096
    return not bits >> 8


cdef Data from_table(percep_table *table, labels, Model model, Call call):
    cdef Data data = Data.__new__(Data)
    cdef list kept = []
    if labels is not None:
        codes, classes = labels
        table.labels, table.label_count = <int32_t *>address(codes), len(codes)
        table.classes, table.class_count = utf8_list(classes, kept), len(classes)
    cdef const percep_schema *schema = NULL
    if model is not None:
        schema = percep_model_schema(model.model)
    cdef percep_error error
    cdef percep_status status
    with nogil:
        status = percep_data_from_table(table, schema, call.options, &data.data, &error)
    call.finish(status, &error)
    return data


def table(columns, size_t rows, labels, Model model, Call call):
    cdef list kept = []
    cdef bytearray room = bytearray(len(columns) * sizeof(percep_column))
    cdef percep_column *parts = <percep_column *><char *>room
    for i, (name, values, levels) in enumerate(columns):
        parts[i].name = utf8(name)
        if levels is None:
            parts[i].numbers = <double *>address(values)
        else:
            parts[i].codes = <int32_t *>address(values)
            parts[i].levels, parts[i].level_count = utf8_list(levels, kept), len(levels)
    cdef percep_table whole = percep_table(parts, len(columns), rows, NULL, NULL, 0, NULL, 0)
    return from_table(&whole, labels, model, call)


def arrow(capsule, labels, Model model, Call call):
    cdef percep_table whole = percep_table(NULL, 0, 0, NULL, NULL, 0, NULL, 0)
    whole.stream = <ArrowArrayStream *>PyCapsule_GetPointer(capsule, "arrow_array_stream")
    return from_table(&whole, labels, model, call)
