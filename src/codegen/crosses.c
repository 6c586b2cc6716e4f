#include "codegen/crosses.h"

#include "codegen/tables.h"

enum { FIELDS = 5 };

static void write_tables_of_crosses(struct writer *writer) {
    const percep_network *network = writer->plan->network;
    double *table = nullptr;
    if (!NEW(table, FIELDS * network->cross_count)) {
        writer->out.failed = true;
        return;
    }
    for (size_t i = 0; i < network->cross_count; i++) {
        const percep_cross *cross = &network->crosses[i];
        const double fields[FIELDS] = {(double)cross->a, (double)cross->b, (double)cross->row,
                                       (double)cross->rows, (double)cross->stride};
        memcpy(table + i * FIELDS, fields, sizeof fields);
    }
    emit(writer,
         "\n/* Each cross: its two inputs, its first row of weights, how many it has, and how "
         "far\n * apart those of the first input's values are, or 0 if the pairs are hashed. */\n");
    write_rows(writer, &long_storage, "crosses", table, network->cross_count, FIELDS);
    write_rows(writer, &float_storage, "cross_weights", network->cross_weights, 1,
               network->cross_rows * plan_scores(writer->plan));
    free(table);
}

void write_crosses(struct writer *writer) {
    write_tables_of_crosses(writer);
    emit(writer,
         "\n/* A number, held within %d deviations; or 1 and the number of a category's value. */\n"
         "static inline float $_factor(const %s *inputs, size_t j, uint32_t *level) {\n"
         "    size_t row;\n"
         "    const float x = $_feature(inputs, j, &row);\n",
         PERCEP_MOST_FACTOR, writer->input->type);
    if (writer->has_categories)
        emit(writer, "    *level = (uint32_t)(row - (size_t)%s($_first_row[j]));\n",
             writer->count->reader);
    else
        emit(writer, "    *level = 0;\n");
    emit(writer,
         "    return x < -%d ? -%d : x > %d ? %d : x;\n"
         "}\n"
         "\nstatic inline void $_add_crosses(const %s *inputs, float *scores) {\n"
         "    for (size_t i = 0; i < %zu; i += %d) {\n"
         "        uint32_t a, b;\n"
         "        const float x = $_factor(inputs, (size_t)@_READ32($_crosses[i]), &a) *\n"
         "                        $_factor(inputs, (size_t)@_READ32($_crosses[i + 1]), &b);\n"
         "        uint64_t row = (uint32_t)@_READ32($_crosses[i + 4]);\n"
         "        if (x == 0)\n"
         "            continue;\n"
         "        if (row) {\n"
         "            row = row * a + b;\n"
         "        } else {\n"
         "            row = (uint64_t)a << 32 | b;\n"
         "            row = (row ^ (row >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);\n"
         "            row = (row ^ (row >> 27)) * UINT64_C(0x94d049bb133111eb);\n"
         "            row = ((row ^ (row >> 31)) >> 32) * (uint32_t)@_READ32($_crosses[i + 3]) >> "
         "32;\n"
         "        }\n"
         "        row += (uint32_t)@_READ32($_crosses[i + 2]);\n"
         "        $_add(scores, @_SCORES, $_cross_weights + (size_t)row * @_SCORES, x);\n"
         "    }\n"
         "}\n",
         PERCEP_MOST_FACTOR, PERCEP_MOST_FACTOR, PERCEP_MOST_FACTOR, PERCEP_MOST_FACTOR,
         writer->input->type, FIELDS * writer->plan->network->cross_count, FIELDS);
}
