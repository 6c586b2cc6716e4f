# What the binding uses of percep.h.
from libc.stdint cimport int32_t, uint16_t

cdef extern from "percep.h" nogil:
    ctypedef bint flag "bool"
    const char *PERCEP_VERSION

    ctypedef struct percep_options
    ctypedef struct percep_data
    ctypedef struct percep_schema
    ctypedef struct percep_model
    ctypedef struct percep_report

    ctypedef enum percep_status:
        PERCEP_OK, PERCEP_SYSTEM_FAULT, PERCEP_NO_MEMORY
    ctypedef enum percep_task:
        PERCEP_TRAIN, PERCEP_PREDICT, PERCEP_EVALUATE, PERCEP_CROSS_VALIDATE, PERCEP_SEPARABLE, PERCEP_EXPORT
    ctypedef enum percep_type:
        PERCEP_FLOAT32, PERCEP_FLOAT64, PERCEP_UINT8
    ctypedef enum percep_activation:
        PERCEP_RELU, PERCEP_TANH, PERCEP_LOGISTIC
    ctypedef enum percep_style:
        PERCEP_TEXT, PERCEP_JSON, PERCEP_HTML, PERCEP_CSV

    ctypedef struct percep_mention:
        uint16_t start, size
    ctypedef struct percep_error:
        char message[992]
        percep_mention mentions[8]
    ctypedef struct percep_bytes:
        char *bytes
        size_t size
    ctypedef struct percep_listener:
        void *context
        void (*notice)(void *, flag, const char *) noexcept nogil
        flag (*progress)(void *, const char *, double) noexcept nogil
        void *checkpoint
    ctypedef struct percep_matrix:
        size_t rows, columns
        percep_type type
        const void *values
        flag by_column
        const void *starts
        const void *indices
        flag long_indices
        const char **names
    ctypedef struct percep_column:
        const char *name
        const double *numbers
        const int32_t *codes
        const char **levels
        size_t level_count
    struct ArrowArrayStream:
        pass
    ctypedef struct percep_table:
        const percep_column *columns
        size_t count, rows
        ArrowArrayStream *stream
        const int32_t *labels
        size_t label_count
        const char **classes
        size_t class_count
    ctypedef struct percep_input:
        size_t index
        double shift, scale, fill
    ctypedef struct percep_layer:
        size_t rows, outputs
        double *weights
        double *bias
    ctypedef struct percep_piece:
        size_t input
        double low, high
    ctypedef struct percep_kernel:
        size_t count
    ctypedef struct percep_network:
        size_t input_count, depth
        percep_input *inputs
        percep_layer *layers
        percep_activation activation
        double slope, offset
        size_t indicator_count
        size_t *indicators
        size_t piece_count
        percep_piece *pieces
        percep_kernel kernel
    ctypedef struct percep_predictions:
        int32_t *classes
        double *scores
        double *probabilities

    const percep_mention *percep_notice_mentions(const char *)

    percep_status percep_options_new(percep_task, percep_options **, percep_error *)
    percep_status percep_options_set(percep_options *, const char *, const char *, percep_error *)
    void percep_options_listen(percep_options *, const percep_listener *)
    void percep_options_free(percep_options *)

    percep_status percep_data_from_matrix(
        const percep_matrix *, const percep_options *, percep_data **, percep_error *)
    percep_status percep_data_from_table(
        const percep_table *, const percep_schema *, const percep_options *,
        percep_data **, percep_error *)
    percep_status percep_data_set_labels(
        percep_data *, const int32_t *, const char **, size_t, percep_error *)
    ctypedef struct percep_lists:
        size_t *starts
        int32_t *classes
    percep_status percep_data_from_sequences(const char *, size_t, percep_data **, percep_error *)
    percep_status percep_data_set_lists(percep_data *, const percep_lists *, const char **, size_t,
                                        percep_error *)
    percep_status percep_predict_lists(const percep_model *, const percep_data *,
                                       const percep_options *, percep_lists *, percep_error *)
    percep_status percep_data_set_weights(percep_data *, const double *, percep_error *)
    size_t percep_data_rows(const percep_data *)
    void percep_data_free(percep_data *)

    percep_status percep_train(
        const percep_data *, const percep_options *, percep_model **, percep_report **,
        percep_error *)
    percep_status percep_train_more(
        const percep_model *, const percep_data *, const percep_options *, percep_model **,
        percep_report **, percep_error *)
    percep_status percep_evaluate(
        const percep_model *, const percep_data *, const percep_options *, percep_report **,
        percep_error *)
    percep_status percep_evaluate_against(
        const percep_model *, const percep_data *, const percep_options *, percep_report *,
        percep_error *)
    percep_status percep_cross_validate(
        const percep_data *, const percep_options *, percep_report **, percep_error *)
    percep_status percep_separable(
        const percep_data *, const percep_options *, percep_report **, percep_error *)

    const percep_schema *percep_model_schema(const percep_model *)
    size_t percep_model_classes(const percep_model *)
    size_t percep_model_scores(const percep_model *)
    size_t percep_model_features(const percep_model *)
    percep_status percep_model_weights(const percep_model *, double *, double *, percep_error *)
    percep_status percep_model_with_weights(
        const percep_model *, const double *, const double *, percep_model **, percep_error *)
    percep_status percep_model_feature_names(const percep_model *, percep_bytes *, percep_error *)
    percep_status percep_model_importances(const percep_model *, double *, percep_error *)
    percep_status percep_model_describe(
        const percep_model *, flag, percep_report **, percep_error *)
    percep_status percep_model_network(const percep_model *, percep_network **, percep_error *)
    void percep_network_free(percep_network *)
    void percep_model_free(percep_model *)
    percep_status percep_model_to_bytes(const percep_model *, flag, percep_bytes *, percep_error *)
    percep_status percep_model_from_bytes(const void *, size_t, percep_model **, percep_error *)
    percep_status percep_model_save(const percep_model *, const char *, percep_error *)

    percep_status percep_predict(
        const percep_model *, const percep_data *, const percep_options *,
        const percep_predictions *, percep_error *)
    percep_status percep_predict_labels(
        const percep_model *, const percep_data *, const percep_options *, const void *, size_t,
        void *, percep_error *)
    percep_status percep_report_write(
        const percep_report *, percep_style, percep_bytes *, percep_error *)
    void percep_report_free(percep_report *)
    percep_status percep_export_c(
        const percep_model *, const percep_data *, const percep_options *, percep_bytes *,
        percep_report **, percep_error *)
