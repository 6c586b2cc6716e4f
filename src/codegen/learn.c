#include "codegen/learn.h"

#include "learn/online.h"
#include "learn/settings.h"
#include "objective/rule.h"

#include <math.h>

static void write_update(struct writer *writer, const percep_options *settings) {
    emit(writer,
         "\n/* w += step * x, for the weights of one score. */\n"
         "static inline void $_update(const %s *inputs, int score, float step) {\n"
         "    for (size_t j = 0, row; j < @_TERMS; j++) {\n"
         "        const float x = $_feature(inputs, j, &row);\n"
         "        $_weights1[row * @_SCORES + (size_t)score] += step * x;\n"
         "    }\n%s"
         "}\n",
         writer->input->type, settings->no_bias ? "" : "    $_bias1[score] += step;\n");
}

static void write_step(struct writer *writer, const percep_options *settings, bool joint) {
    emit(writer,
         "\n/* How far a row moves the weights. `lead` is how far its score is on the right side. "
         "*/\n"
         "static inline float $_step(const %s *inputs, float lead, int mistaken) {\n",
         writer->input->type);
    const struct rule *rule = rule_named(settings->rule);
    if (!rule->needs_norm)
        emit(writer, "    (void)inputs;\n");
    else
        emit(writer,
             "    float norm = %d;\n"
             "    (void)mistaken;\n"
             "    for (size_t j = 0, row; j < @_TERMS; j++) {\n"
             "        const float x = $_feature(inputs, j, &row);\n"
             "        norm += x * x;\n"
             "    }\n",
             !settings->no_bias);
    emit(writer, rule->source, joint ? "(2 * norm)" : "norm");
    emit(writer, "}\n");
}

static void write_joint_update(struct writer *writer) {
    emit(writer, "    int rival = class_index == 0;\n"
                 "    for (int k = 1; k < @_SCORES; k++)\n"
                 "        if (k != class_index && scores[k] > scores[rival])\n"
                 "            rival = k;\n"
                 "    const float lead = scores[class_index] - scores[rival];\n"
                 "    const float step =\n"
                 "        $_step(inputs, lead, lead < 0 || (lead <= 0 && rival < class_index));\n"
                 "    if (step > 0) {\n"
                 "        $_update(inputs, class_index, step);\n"
                 "        $_update(inputs, rival, -step);\n"
                 "    }\n"
                 "    return step > 0;\n");
}

static void write_softmax_update(struct writer *writer) {
    emit(writer, "    float top = scores[0], sum = 0;\n"
                 "    for (int k = 1; k < @_SCORES; k++)\n"
                 "        top = scores[k] > top ? scores[k] : top;\n"
                 "    for (int k = 0; k < @_SCORES; k++)\n"
                 "        sum += scores[k] = expf(scores[k] - top);\n"
                 "    for (int k = 0; k < @_SCORES; k++)\n"
                 "        $_update(inputs, k, @_RATE * ((k == class_index ? 1.0f : 0.0f) - "
                 "scores[k] / sum));\n"
                 "    return 1;\n");
}

static void write_separate_updates(struct writer *writer, const percep_model *model) {
    if (model->decision.threshold != 0)
        emit(writer, "    scores[0] += %s; /* The rule sees the score without its threshold. */\n",
             literal(&float_storage, model->decision.threshold).text);
    emit(writer,
         "    int moved = 0;\n"
         "    for (int k = 0; k < @_SCORES; k++) {\n"
         "        const int wanted = class_index == %s;\n"
         "        const float lead = wanted ? scores[k] : -scores[k];\n"
         "        const float step = $_step(inputs, lead, (scores[k] >= 0) != wanted);\n"
         "        if (step > 0 || step < 0) {\n"
         "            $_update(inputs, k, wanted ? step : -step);\n"
         "            moved = 1;\n"
         "        }\n"
         "    }\n"
         "    return moved;\n",
         percep_model_scores(model) > 1 ? "k"
         : model->positive              ? "1"
                                        : "0");
}

static void write_learn(struct writer *writer, const percep_model *model,
                        const percep_options *settings) {
    const bool joint = percep_model_scores(model) > 1 && settings->multiclass == MULTICLASS_JOINT;
    emit(writer, "\n#ifndef @_RATE\n#define @_RATE %s\n#endif\n",
         literal(&float_storage, settings->rate).text);
    if (rule_named(settings->rule)->has_margin)
        emit(writer, "#ifndef @_MARGIN\n#define @_MARGIN %s\n#endif\n",
             literal(&float_storage, settings->margin).text);
    write_update(writer, settings);
    const bool softmax = joint && rule_named(settings->rule)->loss->log_odds;
    if (!softmax)
        write_step(writer, settings, joint);
    emit(writer,
         "\nstatic inline int $_learn(const %s *inputs, int class_index) {\n"
         "    float scores[@_SCORES];\n"
         "    if (class_index < 0 || class_index >= @_CLASSES)\n"
         "        return -1;\n"
         "    $_scores(inputs, scores);\n"
         "    for (int k = 0; k < @_SCORES; k++) {\n"
         "        uint32_t bits; /* An infinite input would ruin the weights for good. */\n"
         "        memcpy(&bits, scores + k, sizeof bits);\n"
         "        if (bits << 1 >= 0xFF000000u)\n"
         "            return -1;\n"
         "    }\n",
         writer->input->type);
    if (softmax)
        write_softmax_update(writer);
    else if (joint)
        write_joint_update(writer);
    else
        write_separate_updates(writer, model);
    emit(writer, "}\n");
}

percep_status write_learning(struct writer *writer, const percep_model *model,
                             percep_error *error) {
    percep_options settings;
    TRY(settings_resolve(&model->settings, &settings, error));
    if (!rule_named(settings.rule)->source)
        return fail(error, PERCEP_BAD_USAGE, "--learn cannot export --rule %s", settings.rule);
    /* A device has no room for a rate for each weight. */
    if (settings.rate == 0)
        settings.rate = 1 / fmax(online_squared_norm(model), 1);
    write_learn(writer, model, &settings);
    return PERCEP_OK;
}
