#include "codegen/kernel.h"

#include "codegen/tables.h"

static void write_features(struct writer *writer) {
    const percep_network *network = writer->plan->network;
    const size_t terms = network->input_count + network->indicator_count,
                 pieces = network->piece_count;
    emit(writer,
         "    float x[%zu];\n"
         "    size_t rows[%zu];\n"
         "    for (size_t j = 0; j < %zu; j++) {\n",
         terms, terms, terms);
    if (pieces)
        emit(writer,
             "        const size_t pieces = j < @_INPUTS ? 0 : %zu;\n"
             "        x[j] = $_feature(inputs, j + pieces, rows + j);\n"
             "        rows[j] -= pieces;\n",
             pieces);
    else
        emit(writer, "        x[j] = $_feature(inputs, j, rows + j);\n");
    if (network->kernel.softness > 0)
        emit(writer, "        x[j] /= sqrtf(1 + %s * x[j] * x[j]);\n",
             literal(&float_storage, network->kernel.softness).text);
    emit(writer, "    }\n");
    writer->summary->stack_bytes += terms * (sizeof(float) + sizeof(uint32_t));
}

void write_kernel(struct writer *writer) {
    static const char *const terms[] = {[PERCEP_RBF] = "x[j] * (x[j] - 2 * z)",
                                        [PERCEP_LAPLACE] = "fabsf(x[j] - z) - fabsf(z)",
                                        [PERCEP_POLY] = "x[j] * z"};
    const percep_network *network = writer->plan->network;
    const percep_kernel *kernel = &network->kernel;
    const struct number_text gamma = literal(&float_storage, kernel->gamma);
    emit(writer, "\n/* Each landmark's features, its sum for a row of zeros, and its weight in "
                 "each score. */\n");
    write_rows(writer, &float_storage, "landmarks", kernel->landmarks, kernel->count,
               kernel->features);
    write_rows(writer, &float_storage, "landmark_sums", kernel->sums, 1, kernel->count);
    write_rows(writer, &float_storage, "landmark_weights", kernel->weights, kernel->count,
               plan_scores(writer->plan));
    emit(writer, "\nstatic inline void $_add_kernel(const %s *inputs, float *scores) {\n",
         writer->input->type);
    write_features(writer);
    emit(writer,
         "    for (size_t i = 0; i < %zu; i++) {\n"
         "        float sum = @_READ($_landmark_sums[i]);\n"
         "        for (size_t j = 0; j < %zu; j++) {\n"
         "            const float z = @_READ($_landmarks[i * %zu + rows[j]]);\n"
         "            sum += %s;\n"
         "        }\n",
         kernel->count, network->input_count + network->indicator_count, kernel->features,
         terms[kernel->function]);
    if (kernel->function == PERCEP_POLY)
        emit(writer, "        sum = powf(1 + %s * sum, %zu);\n", gamma.text, kernel->degree);
    else
        emit(writer, "        sum = expf(-%s * sum);\n", gamma.text);
    emit(writer, "        for (size_t k = 0; k < @_SCORES; k++)\n"
                 "            scores[k] += sum * @_READ($_landmark_weights[i * @_SCORES + k]);\n"
                 "    }\n"
                 "}\n");
}
