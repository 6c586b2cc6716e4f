#include "model/tagger.h"

void *tagger_room(const percep_model *model, size_t tokens, struct buffer *room) {
    room->size = 0;
    char *bytes =
        buffer_extend(room, tokens * model->layers[0].stride * model_real_size(model) + LINE_BYTES);
    return bytes ? bytes + -(uintptr_t)bytes % LINE_BYTES : nullptr;
}

static percep_status tag(const percep_model *model, const struct tile *tile, struct scored *scored,
                         percep_error *error) {
    const struct simd *simd = model->encoder.simd;
    lists_clear(&scored->lists);
    for (size_t row = 0; row < tile->rows; row++) {
        uint32_t tokens = 0;
        for (size_t i = tile->starts[row]; i < tile->starts[row + 1]; i++)
            tokens += tile->slots[i] == TOKEN_END;
        int32_t *tags = lists_add(&scored->lists, tokens);
        void *scores = tagger_room(model, tokens, &scored->score_room);
        TRY(need_memory(tags && scores, error));
        if (!tokens)
            continue;
        simd->score_tokens(model->layers, tile, row, scores);
        simd->viterbi(model->layers, scores, tokens, tags);
    }
    return PERCEP_OK;
}

const struct model_kind tagger_kind = {.name = "tagger",
                                       .title = "sequence tagger",
                                       .target = TARGET_SEQUENCE,
                                       .own_options = OPTION_LINEAR,
                                       .decode = tag};
